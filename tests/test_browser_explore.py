"""Explore, One text, Lexicon and training on one's own emotions, in Chromium."""

import re
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from helpers import frame, make_project, read_csv, sentences, wait_until, write_csv
from playwright.sync_api import expect

MARKUP = '<img src=x onerror="alert(1)"></script><b>$x$ **y**'
CAMERA = "document.querySelector('.plot.space')._fullLayout.scene._scene.getCamera().eye"


def project():
    glad, sad = ([f"I am so {word} about thing {i}" for i in range(6)] for word in ("happy", "sad"))
    table = pd.DataFrame({"id": range(12), "text": [*glad, *sad[1:], f"I am so sad {MARKUP}"], "day": range(12)})
    return make_project(table.assign(**{MARKUP: ["=1+1", MARKUP] * 6}))


def drag(page, box, *path):
    for step, (x, y) in enumerate(path):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=3)
        if not step:
            page.mouse.down()
    page.mouse.up()


def tick_the_first_row(page):
    """The table is a canvas, which takes no click until it is drawn."""

    def ticked():
        page.get_by_test_id("stDataFrame").click(position={"x": 15, "y": 50})
        with suppress(AssertionError):
            expect(page.get_by_role("button", name="Review it")).to_be_enabled(timeout=8000)
            return True

    wait_until(ticked)


def save(app, chart, ending):
    with app.page.expect_download() as download:
        app.page.get_by_role("group", name=f"Save the {chart}").get_by_role("button", name=ending).click()
    download.value.save_as(name := download.value.suggested_filename)
    return name


def test_a_lasso_narrows_all_views_keeps_the_camera_and_leads_to_review(app):
    project()
    page = app.page
    page.set_viewport_size({"width": 1280, "height": 1300})
    app.open("explore")
    page.locator(".plot.space[data-draws]").wait_for()
    start = page.evaluate(CAMERA)
    drag(page, page.locator(".plot.space").bounding_box(), (0.1, 0.9), (0.2, 0.95))
    wait_until(lambda: page.evaluate("document.querySelector('.plot.space').layout.scene.camera.eye") != start)
    turned = page.evaluate("document.querySelector('.plot.space').layout.scene.camera.eye")

    left_half = [(0.02, 0.02), (0.5, 0.02), (0.5, 0.98), (0.02, 0.98)]
    drag(page, page.locator(".projections .nsewdrag").first.bounding_box(), *left_half)
    app.sees("6 of 12 items")
    page.wait_for_function("document.querySelector('.plot.space').data.flatMap((own) => own.x).length === 6")
    assert page.evaluate(CAMERA) == pytest.approx(turned, abs=1e-3)
    assert [row["id"] for row in read_csv(save(app, "space", "CSV"))] == list(map(str, range(6, 12)))

    app.click("Review these")
    assert app.card() == "6"
    app.type("191\n")
    app.sees("1 of 6 done")
    assert app.saved()["valence"].to_dict() == {"6": 1}
    app.go_to("Explore")
    app.click("Clear all")
    expect(page.locator(".st-key-count")).to_have_text("12 items")
    tick_the_first_row(page)
    app.click("Find texts like it")
    app.sees("most alike")


def test_a_selection_by_a_column_is_saved_exported_put_first_and_taken_apart(app):
    make_project(pd.DataFrame({"id": range(14), "text": sentences(14), "when": ["before"] * 11 + ["late"] * 3}))
    page = app.page
    app.open("explore")
    app.click("More")
    app.choose("Your columns", "when")
    page.get_by_text("Dominance", exact=True).last.click()
    app.choose("Values", "late")
    app.sees("3 of 14 items")
    page.get_by_test_id("stSidebar").click(position={"x": 5, "y": 5})
    app.click("Put first in the queue")
    app.sees("3 items that still need ratings now come first")
    app.click("Save or export")
    assert [row["id"] for row in read_csv(app.download("Download the selection"))] == ["11", "12", "13"]
    app.fill("Name of the selection", "late")
    app.press("Enter")
    app.sees("Saved as 'late'")
    assert frame(selection="late")["id"].tolist() == ["11", "12", "13"]
    app.press("Escape")
    tick_the_first_row(page)
    app.click("Take it apart")
    expect(page.get_by_label("Type or paste")).to_have_value(sentences(14)[11])
    app.sees("Nearest words")


def test_charts_are_saved_and_users_text_stays_text_in_them(app, browser):
    project()
    page = app.page
    app.open("explore")
    app.choose("Colour by", "column: <img")
    expect(page.locator(".space .legendtext")).to_have_text(["=1+1", MARKUP])
    assert Path(save(app, "space", "PNG")).read_bytes().startswith(b"\x89PNG")
    drawing = ElementTree.parse(save(app, "projections", "SVG"))
    assert {"Valence", "Arousal", "Dominance", "=1+1"} <= {own.text for own in drawing.iterfind(".//{*}text")}
    assert len(drawing.findall(".//{*}path[@class='point']")) == 3 * 12
    assert read_csv(save(app, "projections", "CSV"))[0][MARKUP] == "'=1+1"
    html = Path(save(app, "space", "HTML")).resolve()

    page.get_by_role("tab", name="Compare groups").click()
    app.choose("Compare the values of", "<img")
    expect(page.locator(".means .ytick")).to_have_text([re.compile("^<img src=x"), "=1+1 (6)"])
    app.sees("The model's pre-labels: means")
    page.get_by_role("tab", name="Follow over time").click()
    expect(page.locator(".trend .point")).to_have_count(3 * 12)
    assert page.locator("img[src=x]").count() == 0

    with browser.new_context(offline=True) as context:
        alone = context.new_page()
        alone.goto(html.as_uri())
        expect(alone.locator(".legendtext")).to_have_text(["=1+1", MARKUP])
        assert "&lt;img" in alone.evaluate("document.querySelector('.js-plotly-plot').data[1].hovertext.at(-1)")


def test_a_typed_text_is_taken_apart_and_an_added_lexicon_is_searched(app, cli):
    project()
    page = app.page
    app.open("lexicon")
    app.click("Add a lexicon")
    app.upload(
        write_csv("mine.csv", [["word", "V", "A", "D"], ["sad", 1, 3, 2], ["<b>glum", 2, 3, 2], ["happy", 9, 7, 7]])
    )
    app.sees("mine.csv")
    page.get_by_role("button", name="Add", exact=True).click()
    app.sees("Added mine: 3 words, rated from 1 to 9")
    app.press("Escape")
    app.click("Search it in this project")
    app.sees("now searches mine")
    assert "<b>glum" in cli("words", "--near", "sad", "--all", "-n", 1, "--project", "study").stdout

    app.go_to("One text")
    app.fill("Type or paste", f"I am so sad {MARKUP}")
    app.click("Take it apart")
    app.sees("sadness. Nearest words")
    expect(page.locator(".distributions .point")).to_have_count(3 * 28)
    expect(page.locator(".attention .xtick").filter(has_text="lexicon: arousal")).to_have_count(1)
    app.sees("The table mine.csv")
    app.sees("Similar items")


def test_a_set_with_one_untrained_emotion_an_item_is_marked_and_a_model_can_be_trained_for_it(app):
    make_project(["I miss the old days so much."])
    app.open("setup")
    app.choose("Emotions: a set", "empathetic")
    app.page.get_by_text("One emotion for each item").click()
    app.click("Save")
    app.sees("Saved.")
    app.go_to("Review")
    app.sees(f"Untrained guess: {frame()['model_emotions'][0][0]}")
    app.type("proud\n")
    assert app.emotions() == ["proud"]

    app.go_to("Models")
    app.page.get_by_role("tab", name="Own emotions").click()
    app.upload(
        write_csv(
            "own.csv", [["text", "label"], *([f"{word} {i}", word] for i in range(20) for word in ("yay", "meh"))]
        )
    )
    app.sees("40 texts")
    app.page.get_by_role("button", name="Train", exact=True).click()
    expect(app.page.get_by_text("is ready as version 2")).to_be_visible(timeout=240_000)
