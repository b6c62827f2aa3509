"""Many annotators on one server. Usage: teams.py [saving] [killing] [dealing]"""

import contextlib
import http.client
import json
import random
import secrets
import statistics
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from common import AFFECTORY, distinct_sentences, generate_prelabels, print_table, scratch, seconds
from helpers import Server, cards, decision, make_account, make_project, send

from affectory.workflows.projects import open_database, project_named

ANNOTATORS, IMPORTED_ROWS, KILLS = 50, 200_000, 20


class Crowd:
    """Annotators who do what the card does: hold some items, save each alone, and resend until it is acknowledged."""

    def __init__(self, server: Server, pause: float) -> None:
        project = make_project(distinct_sentences(10_000), prelabel=False, study={"blind": 10})
        generate_prelabels("study")
        make_account("lead")
        self._sessions = [make_account(f"annotator {number}", project) for number in range(ANNOTATORS)]
        self._server, self._route, self._pause = server, f"/api/projects/{project.uid}", pause
        self._ended = threading.Event()
        self.saves: list[tuple[float, float, str]] = []

    def _ask(self, session: str, route: str, body: dict[str, Any]) -> Any:
        while True:
            with contextlib.suppress(OSError, http.client.HTTPException):
                answer = self._server.request(f"{self._route}/{route}", body=body, session=session)
                assert answer.status == 200, answer
                return json.loads(answer.body)
            time.sleep(1)

    def _work(self, session: str) -> None:
        hand: list[dict[str, Any]] = []
        while not self._ended.wait(random.uniform(0, 2 * self._pause)):
            if len(hand) < 40:
                asked = {"held": [own["item"] for own in hand], "ahead": len(hand)}
                hand += self._ask(session, "review/cards", asked)["cards"]
            if hand:
                card, uid, started = hand.pop(0), secrets.token_hex(8), time.monotonic()
                made = {"uid": uid, "sequence": time.time_ns() // 1000, "item": card["item"], "action": "rate"}
                rating = {**made, "vad": [7, 3, 5], "emotions": [], "shown": card["prelabel"]}
                assert self._ask(session, "decisions", {"decisions": [rating]})["refused"] == {}
                self.saves.append((started, time.monotonic() - started, uid))

    @contextlib.contextmanager
    def rating(self) -> Iterator[None]:
        with ThreadPoolExecutor(ANNOTATORS) as threads:
            working = [threads.submit(self._work, session) for session in self._sessions]
            try:
                yield
            finally:
                self._ended.set()
        for own in working:
            own.result()

    def audit(self) -> list[int]:
        """Acknowledged ratings, those of them that are lost, and items rated more than once."""
        with open_database().reading() as connection:
            stored = connection.exec_driver_sql("SELECT uid, item_id FROM decisions").all()
        lost = {uid for *_, uid in self.saves} - {uid for uid, _ in stored}
        return [len(self.saves), len(lost), sum(count > 1 for count in Counter(item for _, item in stored).values())]


@contextlib.contextmanager
def importing(file: Path) -> Iterator[None]:
    """Into the project that people are rating."""
    command = subprocess.Popen([*AFFECTORY, "import", file, "--project", "study"], stderr=subprocess.DEVNULL)
    try:
        yield
    finally:
        command.kill()
        command.wait()


def large_file(folder: Path) -> Path:
    pd.DataFrame({"id": range(IMPORTED_ROWS), "text": distinct_sentences(IMPORTED_ROWS)}).to_csv(
        folder / "in.csv", index=False
    )
    return folder / "in.csv"


def saving() -> None:
    rows = []
    for pause in (2, 1):
        with scratch() as folder, Server() as server:
            crowd, file = Crowd(server, pause), large_file(folder)
            with crowd.rating():
                time.sleep(5)
                marks = [time.monotonic()]
                with importing(file):
                    while project_named(open_database(), "study").item_count < IMPORTED_ROWS:
                        time.sleep(0.5)
                    marks.append(time.monotonic())
                    time.sleep(20)
            times = [
                [took for at, took, _ in crowd.saves if start <= at < end] for start, end in (marks, (marks[1], np.inf))
            ]
            tails = [f"{np.percentile(own, 95) * 1000:.0f} ms" for own in times]
            rows.append([f"{pause} s", *crowd.audit(), f"{marks[1] - marks[0]:.0f} s", *tails])
    header = ["Each saves every", "Saves", "Lost", "Doubled", "Import", "p95 during it", "p95 during pre-labelling"]
    print_table(header, rows)


def killing() -> None:
    with scratch() as folder, Server() as server:
        crowd, file = Crowd(server, 1), large_file(folder)
        with crowd.rating():
            for _ in range(KILLS):
                with importing(file):
                    time.sleep(random.uniform(2, 9))
                    server.kill()
                server.start()
        with open_database().reading() as connection:
            check = connection.exec_driver_sql("PRAGMA integrity_check").scalar()
        items = project_named(open_database(), "study").item_count
        print_table(["Kills", "Saves", "Lost", "Doubled", "Items", "Database"], [[KILLS, *crowd.audit(), items, check]])


def dealing() -> None:
    """With two ratings an item, and a first annotator who has rated half of the queue by themselves."""
    rows = []
    for count in (1000, 1_000_000):
        with scratch():
            project = make_project(
                pd.DataFrame({"id": range(count), "text": "Fine."}), study={"raters": 2}, prelabel=False
            )
            generate_prelabels("study")
            with open_database().writing() as connection:
                first_half = (
                    connection.exec_driver_sql("SELECT item_id FROM queue LIMIT ?", (count // 2,)).scalars().all()
                )
            (template, *_) = cards(project, "ahead")
            for start in range(0, len(first_half), 500):
                part = (replace(template, item=item) for item in first_half[start : start + 500])
                send(project, *(decision(own, vad=(5, 5, 5)) for own in part), user="ahead")
            cards(project, "ahead")
            rows.append(
                [
                    count,
                    *(
                        statistics.median(seconds(cards, project, user) for _ in range(30))
                        for user in ("ahead", "behind")
                    ),
                ]
            )
    print_table(
        ["Items", "60 cards, for the annotator who is ahead", "For the one behind"],
        (
            [
                f"{row[0]:,}",
                *(f"{own * 1000:.1f} ms ({own / first:.2f}×)" for own, first in zip(row[1:], rows[0][1:], strict=True)),
            ]
            for row in rows
        ),
    )


if __name__ == "__main__":
    for name in sys.argv[1:] or ("saving", "killing", "dealing"):
        {"saving": saving, "killing": killing, "dealing": dealing}[name]()
