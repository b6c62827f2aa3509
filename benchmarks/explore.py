"""Explore in Chromium. Usage: explore.py [ITEMS ...]

200 items are rated. Each time runs from the click or key until all three plots are painted.
"""

import sys
import time
from collections.abc import Callable, Iterator

import numpy as np
from common import forget_jobs, prelabelled_project, print_table, scratch
from driver import App
from helpers import Server, launch_chromium
from playwright.sync_api import Browser, sync_playwright

import affectory

# Keys and clicks come from outside, so the page itself notes when the last one arrived.
WATCH = """() => {
    for (const type of ["click", "keydown"]) addEventListener(type, (event) => (window.acted = event.timeStamp), true);
    window.draws = () => [...document.querySelectorAll(".plot")].map((own) => Number(own.dataset.draws ?? 0));
    window.painted = (before) => new Promise((resolve) => {
        const look = () => draws().filter((own, i) => own > (before[i] ?? 0)).length < 3
            ? setTimeout(look, 5)
            : requestAnimationFrame(() => requestAnimationFrame(() => resolve((performance.now() - acted) / 1000)));
        look();
    });
}"""


def make_project(count: int) -> None:
    valence = np.random.default_rng(0).integers(1, 10, 200)
    rated = prelabelled_project(count)[:200].assign(valence=valence, arousal=5, dominance=5)
    affectory.open_project("study").add(rated, ratings=True, prelabel=False)
    forget_jobs()


def measure(browser: Browser, server: Server, count: int) -> list[str]:
    with browser.new_page(viewport={"width": 1280, "height": 720}) as page:
        app = App(page, server)

        def timed(act: Callable[[], object]) -> str:
            time.sleep(1.5)
            before = page.evaluate("draws()")
            act()
            return f"{page.evaluate('(before) => painted(before)', before):.2f} s"

        def search() -> None:
            app.fill("Search", "the")
            app.press("Enter")

        def clear() -> str:
            page.mouse.click(700, 5)
            return timed(lambda: app.click("Clear all"))

        app.open("review")
        app.card()
        page.evaluate(WATCH)
        times = [
            timed(lambda: app.go_to("Explore")),
            timed(lambda: app.choose("Emotion", "neutral")),
            clear(),
            timed(search),
        ]
        clear()
        app.click("More")
        app.choose("Your columns", "site")
        page.get_by_text("Dominance", exact=True).last.click()
        times.append(timed(lambda: app.choose("Values", "c")))
        clear()
        if count > 100_000:
            return [*times, ""]
        page.get_by_test_id("stDataFrame").click(position={"x": 15, "y": 50})
        return [*times, timed(lambda: app.click("Find texts like it"))]


def main(counts: list[int]) -> None:
    def rows() -> Iterator[list[str]]:
        for count in counts:
            with scratch():
                make_project(count)
                with Server() as server:
                    yield [f"{count:,}", *measure(browser, server, count)]

    with sync_playwright() as playwright:
        browser = launch_chromium(playwright)
        print_table(["Items", "First plot", "By emotion", "Cleared", "Search", "By a column", "Similar texts"], rows())


if __name__ == "__main__":
    main([int(own) for own in sys.argv[1:]] or [1000, 100_000, 1_000_000])
