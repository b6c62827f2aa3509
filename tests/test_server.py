import json
import socket
from pathlib import Path

import msgspec
from helpers import WEBSOCKET, Server, cards, decision, frame, make_project, sentences, wait_until

from affectory.workflows import prelabel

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
            assert (status, json.loads(answer)) == (200, {"refused": {}})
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
        wait_until(lambda: prelabel.latest_job(database, project).done)
    assert prelabel.coverage(database, project).unlabelled
    with Server():
        wait_until(lambda: prelabel.latest_job(database, project).state == "done", 120)
    assert frame()["model_valence"].notna().all()
