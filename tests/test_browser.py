"""The app in real Chromium, against a real server."""

import pandas as pd
from helpers import frame, make_project, read_csv, sentences, set_up, wait_until, write_csv
from playwright.sync_api import expect


def vad(row):
    return [row["valence"], row["arousal"], row["dominance"]]


def test_the_whole_job_from_upload_to_export(app):
    texts = {"007": "I am thrilled, we won!", "NA": "None", "c": "I feel so lonely tonight.", "d": "How dare you!"}
    app.open()
    app.upload(
        write_csv("study.csv", [["id", "site", "answer"], *([key, "Oslo", text] for key, text in texts.items())])
    )
    expect(app.page.get_by_role("combobox", name="Text column")).to_have_value("answer")
    app.click("Pre-label and review")

    app.card()
    set_up(blind=0)
    app.page.reload()
    accepted, shown = app.card(), app.values()
    app.sees("Runs on: ")
    app.press("Enter")
    corrected = app.card()
    app.type("735/rel\n\n")
    app.saved()

    app.go_to("Explore")
    hovered = app.hover_a_point()
    app.page.mouse.down()
    app.page.mouse.up()
    clicked = app.card()
    assert texts[clicked] == hovered
    app.type("291\n")
    app.saved()

    app.go_to("Export")
    rows = {row["id"]: row for row in read_csv(app.download("Download"))}
    assert {key: (row["text"], row["site"]) for key, row in rows.items()} == {
        key: (text, "Oslo") for key, text in texts.items()
    }
    expected = {accepted: ("accepted", shown), corrected: ("corrected", [7, 3, 5]), clicked: ("corrected", [2, 9, 1])}
    for key, row in rows.items():
        values = [float(value) for value in vad(row) if value]
        assert (row["status"], values) == expected.get(key, ("unreviewed", []))
        assert row["model_valence"]
    assert rows[corrected]["emotions"] == "relief"


def test_empty_pages_say_what_to_do_and_the_demo_and_pasted_texts_lead_to_a_card(app):
    for page in ("review", "explore", "export", "project"):
        app.open(page)
        app.sees("No texts yet")
    app.click("Add texts")
    app.page.get_by_role("tab", name="Try the demo").click()
    app.click("Open the demo")
    app.card()
    app.sees("0 of 200 done")
    assert app.page.locator("footer .actions").bounding_box()["y"] < 720 - 40
    app.go_to("Start")
    app.page.get_by_role("tab", name="Paste texts").click()
    app.page.get_by_role("textbox", name="One text a line").fill("007\n\nNA")
    app.click("Pre-label and review")
    app.sees("0 of 2 done")
    app.card()
    app.type("555\n555\n")
    app.sees("Every item is done")
    assert frame("Pasted texts")["text"].tolist() == ["007", "NA"]


def test_fast_typing_and_a_reload_lose_and_double_nothing(app):
    app.review(sentences(200))
    typed = {}
    for number in range(150):
        if number == 90:
            app.page.reload()
        digits = [number % 9 + 1, number // 9 % 9 + 1, number // 81 + 1]
        typed[app.card()] = digits
        app.type("".join(map(str, digits)) + "\n")
    assert {key: vad(row) for key, row in app.saved().iterrows()} == typed
    assert len(typed) == 150
    app.sees("150 of 200 done")


def test_decisions_outlive_a_killed_server_and_a_closed_tab(app, server):
    app.review(sentences(30))
    app.type("123\n" * 20)
    app.saved()
    server.kill()
    last = app.card()
    app.type("987\n")
    expect(app.page.locator(".saved")).to_have_text("1 not saved yet: waiting for the server")
    assert len(frame(layout="ratings")) == 20
    server.start()
    assert vad(app.saved().loc[last]) == [9, 8, 7]

    server.kill()
    app.type("456\n")
    app.page.goto("about:blank")
    server.start()
    app.open("export")
    wait_until(lambda: app.page.wait_for_timeout(100) or len(frame(layout="ratings")) == 22)


def test_back_undo_skip_flag_and_help(app):
    first = app.review(sentences(4))
    app.type("111\n")
    second = app.card()
    app.type("999\n<")
    assert (app.card(), app.values()) == (second, [9, 9, 9])
    app.type("<")
    assert (app.card(), app.values()) == (first, [1, 1, 1])
    before = app.saved()
    app.type("\n\n")
    pd.testing.assert_frame_equal(app.saved(), before)

    app.type("<5\n")
    app.saved()
    app.page.reload()
    app.card()
    app.type("<")
    assert app.values() == [5, 9, 9]
    app.press("Control+z")
    assert (app.card(), app.values(), vad(app.saved().loc[second])) == (second, [9, 9, 9], [9, 9, 9])

    app.type("\n")
    skipped = app.card()
    app.type(">")
    flagged = app.card()
    app.type("!123 joy > < ?\n")
    app.sees("You skipped 1 item.")
    assert len(app.saved()) == 2
    assert frame().set_index("id").loc[flagged, ["status", "flag_note"]].tolist() == ["flagged", "123 joy > < ?"]
    app.click("Review the skipped items")
    assert app.card() == skipped
    app.type("?")
    app.sees("Undo the last decision")
    app.type("7?\n")
    assert app.saved().loc[skipped, "kind"] == "accepted"


def test_letters_find_each_of_thirty_emotions_and_change_nothing_else(app):
    names = [*["joy", "joyful", "fear", "rage", "calm", "cranky"], "ärger", *(f"mood {n}" for n in range(23))]
    key = app.review(sentences(2), emotions=",".join(names))
    values = app.values()
    for name in names:
        app.type("/")
        app.page.evaluate("key => document.body.dispatchEvent(new KeyboardEvent('keydown', { key }))", name[0])
        app.type(name[1:] + "\n")
        assert app.emotions() == [name]
    app.type("zz12>\n")
    app.sees("No emotion matches")
    app.press("Escape")
    assert (app.card(), app.values(), len(app.saved())) == (key, values, 0)


def test_the_mouse_does_everything_and_a_double_click_saves_once(app):
    key = app.review(sentences(3), scale="-2..2")
    pad, slider = (app.page.locator(name).bounding_box() for name in (".pad", ".slider"))
    app.page.mouse.move(pad["x"] + 5, pad["y"] + 5)
    app.page.mouse.down()
    assert app.values()[:2] == [-2, 2]
    app.page.mouse.move(pad["x"] + pad["width"] / 2, pad["y"] + pad["height"] + 40)
    app.page.mouse.up()
    app.page.mouse.click(slider["x"] + 10, slider["y"] + 8)
    app.click("grief")
    app.page.locator("[data-do=save]").dblclick()
    ratings = app.saved()
    assert (list(ratings.index), vad(ratings.loc[key])) == ([key], [0, -2, 2])
    assert "grief" in ratings.loc[key, "emotions"]
    app.sees("1 of 3 done")

    second = app.card()
    app.type("195\n")
    assert app.card() == second
    app.type("3\n")
    assert vad(app.saved().loc[second]) == [-2, 0, 2]


def test_a_fine_scale_takes_typed_numbers_and_a_slip_is_not_saved(app):
    key = app.review(sentences(2), scale="valence=-1..1:0.05,arousal=0..100,dominance=1..5", prelabel=False)
    app.type("\n")
    app.sees("Type the valence")
    app.type("-0.35 700\n")
    app.sees("The arousal runs from 0 to 100")
    app.press("Backspace")
    app.press("ArrowUp")
    app.type(" 7\n")
    app.sees("Press 1 to 5 for the dominance")
    app.type("4\n")
    assert vad(app.saved().loc[key]) == [-0.35, 71, 4]


def test_users_text_stays_text_on_every_page(app):
    markup = "<img src=x onerror=alert(1)> ![a](x) **b** :red[c]"
    app.open()
    app.upload(write_csv("in.csv", [["id", "text", markup], [markup, markup, markup], [markup, "Another", ""]]))
    app.page.get_by_role("textbox", name="Project").fill(markup)
    app.press("Enter")
    app.page.wait_for_timeout(500)
    app.click("Pre-label and review")
    app.sees(f"has the id '{markup}'")
    make_project(pd.DataFrame({"id": [markup], "text": [markup]}), markup, emotions=f"{markup},joy", any_language=True)
    app.open("review")
    assert app.card() == app.page.locator(".text").text_content() == markup
    app.type("/img\n\n")
    app.sees("Every item is done")
    app.click("Explore")
    assert app.hover_a_point() == app.page.locator(".legendtext").text_content() == markup
    assert app.page.locator("img[src=x]").count() == 0
    app.go_to("Export")
    assert read_csv(app.download("Download"))[0]["emotions"] == markup


def test_the_page_offers_the_choice_for_an_ambiguous_file(app):
    app.open()
    app.upload(write_csv("study.csv", [["happy"], ["sad"]]))
    app.sees("could be a header or a first item")
    app.page.get_by_role("combobox", name="Line of the column names").click()
    app.page.get_by_role("option", name="none").click()
    app.click("Pre-label and review")
    app.sees("0 of 2 done")


def test_the_card_shows_the_earlier_turns_and_never_the_later_ones(app):
    app.review(pd.DataFrame({"turns": [["First turn.", "Second turn.", "Third turn."]]}))
    app.press("Enter")
    assert app.page.locator(".context").text_content() == "First turn."
    assert "Third" not in app.page.locator(".reading").text_content()


def test_the_project_page_backs_up_renames_archives_and_deletes(app, cli):
    make_project(sentences(2))
    app.open("project")
    cli("restore", app.download("Download a backup"), "--as", "copy")
    app.page.get_by_role("textbox", name="Name", exact=True).fill("final")
    app.click("Rename")
    wait_until(lambda: "final" in cli("projects").stdout)
    expect(app.page.get_by_role("combobox", name="Project")).to_have_value("final")
    app.page.get_by_role("textbox", name="To delete").fill("final")
    app.click("Delete")
    app.sees("Deleted 'final'")
    app.click("Archive")
    app.sees("No texts yet")
    assert cli("projects").stdout == "copy\t2 items\tarchived\n"


def test_corrections_reach_the_next_cards_and_the_models_page_rolls_them_back(app, cli):
    app.review(sentences(120))
    assert app.values()[1] > 3
    for _ in range(12):
        app.card()
        app.type(" 1\n")
    in_view = app.card(), app.values()
    wait_until(lambda: app.page.wait_for_timeout(200) or "-v" in frame()["model_name"][0])
    assert (app.card(), app.values()) == in_view
    for _ in range(8):
        app.type(" 1\n")
        app.saved()
    assert app.values()[1] <= 2

    app.go_to("Models")
    app.sees("There are no blind ratings")
    app.fill("Unrated items to draw", "5")
    app.click("Draw a validation sample")
    app.sees("Drew 5 items")
    app.page.get_by_role("tab", name="Fine-tune").click()
    app.click("Fine-tune")
    app.sees("Fine-tuning takes 50 rated items")
    app.page.get_by_role("tab", name="Versions").click()
    assert app.download("Download").suffix == ".zip"
    app.choose("Version", "1. ")
    app.click("Use and freeze")
    app.sees("and frozen")
    assert frame()["model_arousal"].min() > 3
    app.go_to("Review")
    app.sees("Blind item")
