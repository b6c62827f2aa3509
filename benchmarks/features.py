"""What the other benchmarks leave out, through Python, the command and the page. Usage: features.py [ITEMS ...]

A fifth of the items have two ratings each, made up from their pre-labels. A command's time includes its start, and a
page's time runs from the click until the server has sent all of it. The ratings that are set aside are among the
latest, as the model has learnt from those and must be adapted again.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import AFFECTORY, forget_jobs, prelabelled_project, print_table, process, scratch, seconds
from driver import App
from helpers import Server, launch_chromium
from playwright.sync_api import sync_playwright

import affectory
from affectory.values import DIMENSIONS

LAYOUTS = {"Export ratings": "ratings", "Export a training set": "training", "Export to Label Studio": "label-studio"}
OTHER_PAGES = ("My ratings", "Adjudicate", "Lexicon", "Set-up", "Team")
IDLE = "[data-testid=stApp][data-test-script-state=notRunning]"
Times = dict[str, float]


def made_up_ratings(count: int) -> pd.DataFrame:
    random, table = np.random.default_rng(0), prelabelled_project(count)
    rated = affectory.open_project("study").to_frame()[: count // 5]

    def by(turn: int) -> pd.DataFrame:
        values = {own: rated[f"model_{own}"] + random.normal(0.5, 1, len(rated)) for own in DIMENSIONS}
        return table[: len(rated)].assign(
            **{name: own.round().clip(1, 9) for name, own in values.items()},
            emotions=rated["model_emotions"].str[: turn + 1].str.join("|"),
            annotator=[f"rater {(row + turn) % 5}" for row in range(len(rated))],
        )

    return pd.concat([by(0), by(1)])


def in_python(ratings: pd.DataFrame, folder: Path) -> Times:
    project = affectory.open_project("study")
    work: dict[str, Callable[[], object]] = {
        "Import ratings": partial(project.add, ratings, ratings=True, prelabel=False),
        "Adapt": project.adapt,
        "Agreement": project.agreement,
        "Evaluate": project.evaluate,
        **{name: partial(project.export, folder / f"python-{own}.{ending(own)}", own) for name, own in LAYOUTS.items()},
        "Set ratings aside": partial(project.exclude, "Pilot", item=str(ratings["id"].max()), number=2),
    }
    return {name: seconds(own) for name, own in work.items()}


def ending(layout: str) -> str:
    return "csv" if layout == "ratings" else "zip"


def by_command(folder: Path, rated: int) -> Times:
    study, backup = ("--project", "study"), folder / "backup.zip"
    commands = {
        "Adapt": ("adapt", *study),
        "Agreement": ("agreement", *study),
        "Evaluate": ("evaluate", *study),
        **{
            name: ("export", *study, "--layout", own, "-o", folder / f"command-{own}.{ending(own)}")
            for name, own in LAYOUTS.items()
        },
        "Set ratings aside": ("exclude", *study, "--item", rated - 2, "--number", 2, "--reason", "Pilot"),
        "Lexicon": ("words", 7, 3, 5),
        "Back up": ("backup", *study, "-o", backup),
        "Restore": ("restore", backup, "--as", "copy"),
    }
    return {name: process(*AFFECTORY, *own)[0] for name, own in commands.items()}


def on_pages(app: App) -> Times:
    def timed(act: Callable[[str], object], name: str) -> float:
        started = time.perf_counter()
        act(name)
        app.page.wait_for_timeout(100)
        app.page.locator(IDLE).wait_for()
        return time.perf_counter() - started

    app.page.set_default_timeout(300_000)
    app.open("review")
    app.card()
    times = {"Agreement": timed(app.go_to, "Quality"), "Evaluate": timed(app.go_to, "Models")}
    times |= {name: timed(app.go_to, name) for name in OTHER_PAGES}
    times["Evaluate again"] = timed(app.go_to, "Models")
    timed(app.go_to, "One text")
    app.fill("Type or paste a text", "I can't wait!")
    times["One text"] = timed(app.click, "Take it apart")
    timed(app.go_to, "Export")
    for name, title in zip(LAYOUTS, ("Ratings", "Training set", "Label Studio"), strict=True):
        timed(lambda own: app.page.get_by_text(own, exact=True).click(), title)
        times[name] = timed(app.click, "Download")
    timed(app.go_to, "Project")
    return times | {"Back up": timed(app.click, "Download a backup")}


def main(counts: list[int]) -> None:
    columns = {}
    with sync_playwright() as playwright:
        browser = launch_chromium(playwright)
        for count in counts:
            with scratch() as folder:
                columns[f"Python, {count:,}"] = in_python(made_up_ratings(count), folder)
                columns[f"Command, {count:,}"] = by_command(folder, count // 5)
                forget_jobs()
                with Server() as server, browser.new_page(viewport={"width": 1280, "height": 900}) as page:
                    columns[f"Page, {count:,}"] = on_pages(App(page, server))
    table = pd.DataFrame(columns).map("{:.2f}".format, na_action="ignore").fillna("")
    print_table(["Seconds", *columns], table.itertuples())


if __name__ == "__main__":
    main([int(own) for own in sys.argv[1:]] or [1000, 100_000])
