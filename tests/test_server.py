import json
import socket
import subprocess
import sys
from pathlib import Path

import msgspec
from helpers import WEBSOCKET, Server, cards, decision, frame, make_project, read_csv, sentences, wait_until, write_csv

from affectory.workflows import jobs, prelabel

JSON = {"Content-Type": "application/json"}


def test_only_the_apps_own_pages_on_this_machine_are_answered():
    project = make_project(sentences(1))
    route, body = (
        f"/api/projects/{project.uid}/decisions",
        msgspec.json.encode({"decisions": [decision(cards(project)[0])]}),
    )
    with Server() as server:
        own = {"Origin": server.url}
        for foreign in (
            {"Host": "rebound.example"},
            {"Origin": "http://other.example"},
            {"Origin": "http://127.0.0.1:1"},
            {"Origin": "null"},
        ):
            assert server.request("/", foreign)[0] == 403
            assert server.request(route, JSON | foreign, body)[0] == 403
            assert server.request("/_stcore/stream", WEBSOCKET | foreign)[0] == 403
        assert server.request(route, JSON | {"Sec-Fetch-Site": "cross-site"}, body)[0] == 403
        assert b"--public-url" in server.request("/", {"X-Forwarded-For": "192.0.2.1"}).body
        assert server.request(route, {"Content-Type": "text/plain"}, body)[0] == 415
        assert server.request(route, JSON, b'{"decisions": [{}]}')[0] == 400
        assert server.request("/api/projects/gone/decisions", JSON, body)[0] == 404
        assert frame(layout="ratings").empty

        assert server.request("/_stcore/stream", WEBSOCKET | own)[0] == 101
        for _ in range(2):
            status, answer, _ = server.request(route, JSON | own, body)
            assert (status, json.loads(answer)) == (200, {"refused": {}, "version": 1})
        assert len(frame(layout="ratings")) == 1
        if (sockets := Path("/proc/net/tcp")).exists():
            listening = [line.split()[1] for line in sockets.read_text().splitlines() if line.split()[3] == "0A"]
            assert [own for own in listening if own.endswith(f":{server.port:04X}")] == [f"0100007F:{server.port:04X}"]


def test_serve_refuses_a_url_with_a_path_and_a_port_in_use(cli):
    assert "with no path" in cli.refusal("serve", "--public-url", "https://example.org/ratings")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Choose another with --port" in cli.refusal("serve", "--port", taken.getsockname()[1])


def test_prelabelling_goes_on_after_the_server_is_killed(database):
    project = make_project(sentences(800), prelabel=False)
    prelabel.start_prelabelling(database, project)
    with Server():
        wait_until(lambda: jobs.latest_job(database, project, "prelabel").done)
    assert prelabel.coverage(database, project).unlabelled
    with Server():
        wait_until(lambda: jobs.latest_job(database, project, "prelabel").state == "done", 120)
    assert frame()["model_valence"].notna().all()


def test_people_save_and_export_while_a_30_mb_file_is_imported():
    project = make_project(sentences(3000), prelabel=False)
    write_csv(
        "big.csv",
        [["id", "text"], *([number, "The day was long, and we were tired. " * 16] for number in range(50_000))],
    )
    saved, route = 0, f"/api/projects/{project.uid}/decisions"
    with Server() as server:
        for command in (["import", "big.csv", "--no-prelabel"], ["export", "-o", "all.csv"]):
            before = saved
            with subprocess.Popen([sys.executable, "-m", "affectory", *command, "--project", "study"]) as other:
                while other.poll() is None:
                    made = decision(cards(project)[0], vad=(5, 5, 5))
                    assert json.loads(server.request(route, body={"decisions": [made]}).body)["refused"] == {}
                    saved += 1
            assert (other.returncode, saved > before) == (0, True)
    exported = [row["id"] for row in read_csv("all.csv")]
    assert (len(exported), len(set(exported)), len(frame(layout="ratings"))) == (53_000, 53_000, saved)
