import http.client
import json
import socket
from pathlib import Path

import msgspec
from helpers import Server, cards, decision, frame, make_project, sentences, wait_until

from affectory.workflows import prelabel

JSON = {"Content-Type": "application/json"}
WEBSOCKET = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "A" * 22 + "==",
}


def request(server, path, headers=(), body=None):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=20)
    try:
        connection.request("GET" if body is None else "POST", path, body, dict(headers))
        response = connection.getresponse()
        return response.status, b"" if response.status == 101 else response.read()
    finally:
        connection.close()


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
            assert request(server, "/", foreign)[0] == 403
            assert request(server, route, JSON | foreign, body)[0] == 403
            assert request(server, "/_stcore/stream", WEBSOCKET | foreign)[0] == 403
        assert request(server, route, JSON | {"Sec-Fetch-Site": "cross-site"}, body)[0] == 403
        assert request(server, route, {"Content-Type": "text/plain"}, body)[0] == 415
        assert request(server, route, JSON, b'{"decisions": [{}]}')[0] == 400
        assert request(server, "/api/projects/gone/decisions", JSON, body)[0] == 404
        assert frame(layout="ratings").empty

        assert request(server, "/_stcore/stream", WEBSOCKET | own)[0] == 101
        for _ in range(2):
            status, answer = request(server, route, JSON | own, body)
            assert (status, json.loads(answer)) == (200, {"refused": {}})
        assert len(frame(layout="ratings")) == 1
        if (sockets := Path("/proc/net/tcp")).exists():
            listening = [line.split()[1] for line in sockets.read_text().splitlines() if line.split()[3] == "0A"]
            assert [own for own in listening if own.endswith(f":{server.port:04X}")] == [f"0100007F:{server.port:04X}"]


def test_serve_refuses_another_address_and_a_port_in_use(cli):
    assert "only on this machine" in cli.refusal("serve", "--host", "0.0.0.0")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Choose another with --port" in cli.refusal("serve", "--port", taken.getsockname()[1])


def test_prelabelling_goes_on_after_the_server_is_killed(database):
    project = make_project(sentences(3000), prelabel=False)
    prelabel.start_prelabelling(database, project)
    with Server():
        wait_until(lambda: prelabel.latest_job(database, project).done)
    assert prelabel.coverage(database, project).unlabelled
    with Server():
        wait_until(lambda: prelabel.latest_job(database, project).state == "done", 120)
    assert frame()["model_valence"].notna().all()
