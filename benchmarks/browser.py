"""The app in Chromium: upload to first card, key press to next item, download."""

import time
from pathlib import Path

import numpy as np
import pandas as pd
from common import distinct_sentences, print_table, scratch
from helpers import Server, launch_chromium
from playwright.sync_api import Page, sync_playwright

PRESSES = 300
# From the key's own time stamp until the next item is laid out, and until the browser has painted it.
WATCH_KEYS = """card => {
    window.timings = [];
    let pressed;
    addEventListener("keydown", (event) => (pressed = event.timeStamp), true);
    new MutationObserver(() => {
        const [start, laidOut] = [pressed, card.offsetHeight && performance.now()];
        requestAnimationFrame(() => setTimeout(() => timings.push([laidOut - start, performance.now() - start])));
    }).observe(card, { attributeFilter: ["data-item"] });
}"""


def measure(page: Page, url: str, file: Path) -> list[str]:
    def go_to(name: str) -> None:
        page.get_by_test_id("stSidebarNav").get_by_role("link", name=name).click()

    page.goto(url)
    page.locator("input[type=file]").wait_for(state="attached")
    started = time.perf_counter()
    page.locator("input[type=file]").set_input_files(file)
    page.get_by_role("button", name="Pre-label and review").filter(visible=True).click()
    page.locator(".card[data-item]").wait_for()
    first_card = time.perf_counter() - started

    page.locator(".card").evaluate(WATCH_KEYS)
    for _ in range(PRESSES):
        page.locator(".card[data-item]").wait_for()
        page.keyboard.type("735")  # Enter alone would not pass a blind card.
        page.wait_for_timeout(50)
        page.keyboard.press("Enter")
        page.wait_for_timeout(50)
    laid_out, framed = np.percentile(page.evaluate("timings"), 95, axis=0)

    go_to("Export")
    page.get_by_role("button", name="Download").wait_for()
    started = time.perf_counter()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    download.value.path()
    return [
        f"{first_card:.1f} s",
        f"{laid_out:.0f} ms",
        f"{framed:.0f} ms",
        f"{time.perf_counter() - started:.1f} s",
    ]


def main() -> None:
    rows = []
    with sync_playwright() as playwright:
        browser = launch_chromium(playwright)
        for count in (500, 50_000):
            with scratch() as folder, Server() as server:
                pd.DataFrame({"text": distinct_sentences(count)}).to_csv(folder / "in.csv", index=False)
                page = browser.new_page(viewport={"width": 1280, "height": 720})
                rows.append([f"{count:,}", *measure(page, server.url, folder / "in.csv")])
                page.close()
    print_table(
        ["Items", "Upload to first card", "Key to next item, p95", "Painted, p95", "Download"],
        rows,
    )


if __name__ == "__main__":
    main()
