"""What several tests, and the benchmarks, do as a user would."""

import collections
import contextlib
import csv
import http.client
import itertools
import json
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path
from urllib.parse import urlencode

import msgspec

import affectory
from affectory.storage.db import accounts, projects
from affectory.workflows import accounts as signing
from affectory.workflows import review
from affectory.workflows.access import Member
from affectory.workflows.cards import Sent
from affectory.workflows.projects import open_database, project_named

PASSWORD = "correct horse battery"
_sequence = itertools.count()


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


def make_project(texts, name="study", study=None, **options):
    """With no blind share unless `study` gives one, so that every card has its pre-label."""
    affectory.open_project(name).add(texts, **options)
    return set_up(name, **{"blind": 0, **(study or {})})


def set_up(name="study", **changes):
    affectory.open_project(name).set_up(**changes)
    return project_named(open_database(), name)


def member(project, user="local"):
    with open_database().writing() as connection:
        own = accounts.User(projects.user_id(connection, user), user)
    return Member(project_named(open_database(), project.name), own, "lead" if own.is_owner else "annotator")


def token_of(link):
    return link.strip().rpartition("/")[2]


def make_account(name, project=None, role="annotator"):
    """The first is the owner's. Gives the session's token."""
    database = open_database()
    token = signing.invite(database, project, role, None) if project else signing.set_up_token(database)
    return signing.accept(database, token, name, PASSWORD, "test")


def frame(name="study", layout="items", **options):
    return affectory.open_project(name).to_frame(layout, **options)


def cards(project, user="local", held=(), skipped=False):
    return review.deal(open_database(), member(project, user), held, skipped=skipped).cards


def decision(card, action="rate", **values):
    """As the card sends it. A rating with no values accepts the pre-label."""
    if action == "rate":
        shown = {"vad": card.prelabel.vad, "emotions": card.prelabel.emotions} if card.prelabel else {"emotions": ()}
        values = {**shown, "shown": card.prelabel, "seconds": 1.5, **values}
    return Sent(f"uid-{next(_sequence)}", values.pop("sequence", time.time_ns() // 1000), card.item, action, **values)


def send(project, *decisions, user="local"):
    assert review.save(open_database(), member(project, user), decisions) == {}


def another(value):
    return 1 if value != 1 else 2


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result


Answer = collections.namedtuple("Answer", "status body headers")
WEBSOCKET = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "A" * 22 + "==",
}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Server:
    """`affectory serve` on a free loopback port."""

    def __init__(self, *arguments, command=(sys.executable, "-m", "affectory")):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._command = [*command, "serve", "--port", str(self.port), "--no-browser", *arguments]

    def start(self, **streams):
        self.process = subprocess.Popen(self._command, **streams)
        wait_until(self._answers)
        return self

    def _answers(self):
        assert self.process.poll() is None, "the server has ended"
        with contextlib.suppress(OSError), urllib.request.urlopen(f"{self.url}/_stcore/health", timeout=5):
            return True
        return False

    def request(self, path, headers=(), body=None, session=None, method=None):
        """The status, body and headers of the answer. A dict is sent as JSON, and a list of pairs as a form."""
        headers = {**({"Cookie": f"affectory_session={session}"} if session else {}), **dict(headers)}
        if isinstance(body, dict):
            body, headers = msgspec.json.encode(body), {"Content-Type": "application/json", **headers}
        elif isinstance(body, list):
            body, headers = urlencode(body), {"Content-Type": "application/x-www-form-urlencoded", **headers}
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request(method or ("GET" if body is None else "POST"), path, body, headers)
            response = connection.getresponse()
            return Answer(response.status, b"" if response.status == 101 else response.read(), response.headers)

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


def peak_megabytes(*arguments):
    """A command's peak memory and its messages. A small process starts it, as a child inherits the peak."""
    script = (
        "import resource, subprocess, sys; subprocess.run([sys.executable, '-m', 'affectory', *sys.argv[1:]]); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> (20 if sys.platform == 'darwin' else 10))"
    )
    ran = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=True)
    return int(ran.stdout), ran.stderr
