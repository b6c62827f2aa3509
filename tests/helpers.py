"""What several tests, and the benchmarks, do as a user would."""

import contextlib
import csv
import itertools
import json
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import affectory
from affectory.workflows import review
from affectory.workflows.projects import open_database, project_named

_sequence = itertools.count(time.time_ns() // 1000)


def write_csv(path, rows, **options):
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, **options).writerows(rows)
    return Path(path)


def read_csv(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def write_jsonl(path, records):
    Path(path).write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return Path(path)


def read_jsonl(path):
    return [json.loads(line) for line in Path(path).read_bytes().split(b"\n") if line]


def sentences(count):
    return [f"This is sentence number {number} and I am glad about it." for number in range(count)]


def make_project(texts, name="study", **options):
    affectory.open_project(name).add(texts, **options)
    return project_named(open_database(), name)


def frame(name="study", layout="items", **options):
    return affectory.open_project(name).to_frame(layout, **options)


def cards(project, user="local", held=(), skipped=False):
    return review.deal(open_database(), project, held, skipped=skipped, user=user).cards


def decision(card, action="rate", **values):
    """As the card sends it. A rating with no values accepts the pre-label."""
    if action == "rate":
        shown = {"vad": card.prelabel.vad, "emotions": card.prelabel.emotions} if card.prelabel else {"emotions": ()}
        values = {**shown, "shown": card.prelabel, "seconds": 1.5, **values}
    number = next(_sequence)
    return review.Sent(f"uid-{number}", number, card.item, action, **values)


def send(project, *decisions, user="local"):
    assert review.save(open_database(), project, decisions, user) == {}


def another(value):
    return 1 if value != 1 else 2


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result


class Server:
    """`affectory serve` on a free loopback port."""

    def __init__(self, *arguments, command=(sys.executable, "-m", "affectory")):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self._command = [*command, "serve", "--port", str(self.port), "--no-browser", *arguments]

    def start(self):
        self.process = subprocess.Popen(self._command)
        wait_until(self._answers)
        return self

    def _answers(self):
        assert self.process.poll() is None, "the server has ended"
        with contextlib.suppress(OSError), urllib.request.urlopen(f"{self.url}/_stcore/health", timeout=5):
            return True
        return False

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()


def launch_chromium(playwright):
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    return playwright.chromium.launch(executable_path=path, args=["--enable-unsafe-swiftshader"])
