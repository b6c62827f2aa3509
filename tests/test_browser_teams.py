"""A study with several people, in real Chromium."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from driver import visiting
from helpers import (
    Server,
    cards,
    decision,
    frame,
    free_port,
    make_account,
    make_project,
    send,
    sentences,
    set_up,
    wait_until,
)
from playwright.sync_api import expect

from affectory.pages.navigation import EVERYONES_PAGES, LEADS_PAGES
from affectory.workflows.projects import project_named


@pytest.fixture
def visit(browser, server):
    """Opens another person's browser."""
    with ExitStack() as stack:

        def opened(session=None, **options):
            app = stack.enter_context(visiting(browser, server, **options))
            if session:
                app.page.context.add_cookies([{"name": "affectory_session", "value": session, "url": server.url}])
            return app

        yield opened


def test_a_study_from_set_up_to_adjudication(cli, database, visit):
    make_project(pd.DataFrame({"text": sentences(6), "condition": "induced"}))
    lead = visit()
    lead.page.goto(cli("users", "set-up").stdout.strip())
    lead.sign_in("Maria")
    lead.go_to("Set-up")
    lead.choose("Whose emotion is rated", "make you feel")
    lead.fill("Guidelines", "Go by your <b>first</b> impression.")
    lead.fill("Ratings per item", "2")
    lead.fill("Items rated blind", "100")
    lead.click("Save")
    lead.sees("Saved.")
    assert (project_named(database, "study").study.raters, set_up(dimensions="valence,arousal").study.blind) == (2, 100)

    lead.go_to("Team")
    people, link = [], ""
    for name, digits in (("Ann", "25"), ("Bob", "85")):
        lead.click("Make a link")
        expect(lead.page.locator("code")).not_to_have_text(link)
        link, app, answers = lead.page.locator("code").text_content(), visit(), []
        app.page.on("response", lambda own, answers=answers: "/api/projects" in own.url and answers.append(own))
        app.page.goto(link)
        app.sign_in(name)
        app.sees("Blind item: no pre-label")
        app.sees("How does this text make you feel?")
        app.type("#")
        app.sees("Go by your <b>first</b> impression.")
        app.type("#")
        assert not any(re.search(r'"vad"|induced|"words":\["', own.text()) for own in answers)
        for _ in range(6):
            app.card()
            assert app.values() == []
            app.type(digits + "\n")
        app.sees("Every item is done")
        people.append(app)

    ann = people[0]
    ann.go_to("My ratings")
    ann.fill("Search", "NUMBER 3")
    ann.press("Enter")
    expect(ann.page.locator("[role=grid]")).to_have_attribute("aria-rowcount", "2")
    box = ann.page.get_by_test_id("stDataFrame").bounding_box()
    ann.page.mouse.move(box["x"] + 90, box["y"] + 50)
    ann.page.mouse.click(box["x"] + 100, box["y"] + 50, delay=100)
    assert (ann.text(), ann.values()) == (sentences(4)[3], [2, 5])
    ann.type("1\n")
    ratings = ann.saved()

    lead.go_to("Quality")
    lead.sees("12 ratings")
    lead.page.locator(".js-plotly-plot").first.wait_for()
    lead.go_to("Adjudicate")
    assert lead.text() == sentences(4)[3]
    assert lead.page.locator(".pad .other").count() == 2
    assert lead.page.locator(".opinions td:first-child").all_text_contents() == ["1. Bob", "2. Ann"]
    lead.type("74joy\n\n>\n")
    lead.sees("2 of 6 done")
    pd.testing.assert_frame_equal(lead.saved(), ratings)
    assert frame().loc[3, ["status", "valence", "arousal", "emotions"]].tolist() == ["adjudicated", 7, 4, ["joy"]]
    assert frame()["dominance"].isna().all()

    lead.go_to("Quality")
    lead.page.get_by_role("tab", name="Set aside").click()
    lead.choose("Annotator", "Bob")
    lead.fill("Reason", "Misread the scale")
    lead.click("Set aside")
    lead.sees("Set aside 6 ratings.")
    lead.click("Take back")
    lead.sees("Those ratings count again.")


def test_every_page_is_closed_to_strangers_annotators_and_other_projects_members(visit):
    other, project = make_project(["Elsewhere"], "other"), make_project(["A secret text"], "secret study")
    make_account("lead")
    stranger, annotator = visit(), visit(make_account("ann", project))
    outsider, sent = visit(make_account("other lead", other, "lead")), []
    outsider.page.on("websocket", lambda socket: socket.on("framereceived", sent.append))
    for path in ("", *EVERYONES_PAGES, *LEADS_PAGES):
        stranger.open(f"{path}?project={project.uid}")
        assert stranger.page.url.endswith("/sign-in")
        annotator.open(f"{path}?project={project.uid}")
        annotator.page.wait_for_url(f"**/{path if path in EVERYONES_PAGES else 'review'}*")
        links = annotator.page.get_by_test_id("stSidebarNavLink")
        expect(links).to_have_text([re.compile("Review"), re.compile("My ratings")])
        outsider.open(f"{path}?project={project.uid}")
        outsider.page.wait_for_url(f"**{other.uid}")
    assert sent
    assert not any(b"secret" in own for own in sent)


def test_a_lead_whose_role_or_session_is_taken_away_loses_the_open_page(cli, visit):
    project = make_project(sentences(1))
    make_account("owner")
    app = visit(make_account("second", project, "lead"))
    app.open("project")
    app.sees("An archived project")
    cli("users", "role", "second", "annotator", "--project", "study")
    app.click("Archive")
    app.card()
    assert "archived" not in cli("projects").stdout
    cli("users", "sign-out", "second")
    app.type("123\n")
    app.page.wait_for_url("**/sign-in")

    app.sign_in("owner")
    app.sees("Add texts")
    app.page.wait_for_timeout(1000)
    assert frame(layout="ratings").empty
    app.page.get_by_role("link", name="sign out").click()
    app.click("Sign out")
    app.sign_in("second")
    app.sees("Every item is done")
    assert frame(layout="ratings")["annotator"].tolist() == ["second"]


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_axe_finds_nothing_serious_on_the_card_and_a_screen_reader_is_told_each_change(visit, theme):
    def serious(context=(["[data-testid=stMain]"],)):
        found = Axe().run(app.page, {"include": list(context)}).response
        assert any("chips" in str(own) or "dialog" in str(own) or "input" in str(own) for own in found["passes"])
        return [
            (own["id"], own["nodes"][0]["html"])
            for own in found["violations"]
            if own["impact"] in ("serious", "critical")
        ]

    project = make_project(sentences(3), study={"raters": 2, "guidelines": "Read it all."}, scale="dominance=0..100")
    app = visit(color_scheme=theme)
    app.open("review")
    assert app.text() in app.page.locator(".spoken").text_content()
    assert serious() == []
    app.type("73/gri")
    expect(app.page.locator(".spoken")).to_have_text("grief. Enter turns it on.")
    assert serious() == []
    app.type("\n")
    expect(app.page.locator(".spoken")).to_have_text(re.compile(r"valence 7, arousal 3, dominance \d+. grief."))
    for key in "?#!":
        app.type(key)
        assert serious() == []
        app.press("Escape")
    send(project, decision(cards(project, "ann")[0], "flag", note="Odd"), user="ann")
    app.go_to("Adjudicate")
    app.sees("flagged: Odd")
    assert serious() == []
    make_account("lead")
    app.open()
    assert serious([["main"]]) == []


def test_the_recipe_with_tls_in_the_docs_works_with_a_real_proxy(browser, cli, tmp_path):
    caddy = shutil.which("caddy") or shutil.which("caddy", path=f"{sys.prefix}/caddy/usr/bin")
    if not caddy:
        pytest.skip("Caddy is not installed")
    make_project(sentences(1))
    port = free_port()
    public = SimpleNamespace(url=f"https://localhost:{port}")
    recipe = re.search(r"```caddyfile\n(.*?)```", (Path(__file__).parents[1] / "docs/accounts.md").read_text(), re.S)[1]
    with Server("--public-url", public.url) as server:
        # Only on loopback, with a certificate of Caddy's own that no trust store is given.
        here = (
            "{\nadmin off\nlocal_certs\nskip_install_trust\nauto_https disable_redirects\ndefault_bind 127.0.0.1\n}\n"
        )
        recipe = recipe.replace("ratings.example.org", f"localhost:{port}").replace("8501", str(server.port))
        Path("Caddyfile").write_text(here + recipe)
        folders = dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(tmp_path))
        proxy = subprocess.Popen([caddy, "run"], env=os.environ | folders)
        try:
            wait_until(lambda: list(tmp_path.glob("caddy/certificates/local/localhost/*.json")))
            with visiting(browser, public, ignore_https_errors=True) as app:
                app.page.wait_for_timeout(500)
                app.page.goto(cli("users", "set-up").stdout.strip())
                app.sign_in("Maria")
                app.page.get_by_role("tab", name="Upload a file").wait_for()
                Path("more.txt").write_text("I am glad.\n")
                app.upload("more.txt")
                app.sees("Text column")
                app.go_to("Review")
                app.card()
                app.type("735\n")
                assert app.saved()["annotator"].tolist() == ["Maria"]
                app.go_to("Export")
                assert "sentence number 0" in app.download("Download").read_text()
        finally:
            proxy.kill()
            proxy.wait()
