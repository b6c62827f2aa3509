"""Against a real Label Studio. Opt in by naming its command, from a separate environment, in LABEL_STUDIO."""

import contextlib
import json
import os
import socket
import subprocess
import urllib.request
from pathlib import Path

import pandas as pd
import pytest
from helpers import frame, make_project, wait_until

pytestmark = pytest.mark.skipif("LABEL_STUDIO" not in os.environ, reason="LABEL_STUDIO is not set")
TOKEN = "0123456789abcdef0123456789abcdef01234567"


@pytest.fixture
def studio(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def call(path, body=None):
        headers = {"Authorization": f"Token {TOKEN}", "Content-Type": "application/json"}
        request = urllib.request.Request(
            f"http://127.0.0.1:{port}/api/{path}", body and json.dumps(body).encode(), headers
        )
        with urllib.request.urlopen(request, timeout=60) as response:
            return json.load(response)

    def answers():
        with contextlib.suppress(OSError):
            return call("projects")

    offline = {"COLLECT_ANALYTICS": "0", "LATEST_VERSION_CHECK": "0", "SENTRY_DSN": "", "FRONTEND_SENTRY_DSN": ""}
    command = [os.environ["LABEL_STUDIO"], "start", "--no-browser", "--internal-host", "127.0.0.1", "--port", str(port)]
    account = [
        "--username",
        "ann@example.org",
        "--password",
        "a-test-password",
        "--user-token",
        TOKEN,
        "--enable-legacy-api-token",
    ]
    environment = os.environ | offline | {"LABEL_STUDIO_BASE_DATA_DIR": str(tmp_path / "studio")}
    with subprocess.Popen([*command, *account], env=environment) as process:
        try:
            wait_until(answers, 400)
            yield call
        finally:
            process.kill()


def test_tasks_go_to_label_studio_and_its_annotations_come_back(cli, studio):
    make_project(pd.DataFrame({"id": ["007", "NA", "c"], "text": ["So happy!", "So sad.", "A chair."], "site": "Oslo"}))
    cli("export", "--project", "study", "-o", "out", "--layout", "label-studio")
    project = studio("projects", {"title": "study", "label_config": Path("out/config.xml").read_text()})["id"]
    assert studio(f"projects/{project}/import", json.loads(Path("out/tasks.json").read_text()))["prediction_count"] == 3

    ids = sorted(task["id"] for task in studio(f"tasks?project={project}")["tasks"])
    (prediction,) = studio(f"tasks/{ids[0]}")["predictions"]
    valence, _, _, emotions = prediction["result"]
    results = [valence | {"value": {"number": 2}}, emotions]
    studio(f"tasks/{ids[0]}/annotations", {"result": results, "parent_prediction": prediction["id"], "lead_time": 3.5})
    studio(f"tasks/{ids[1]}/annotations", {"result": results, "was_cancelled": True})
    studio(f"tasks/{ids[2]}/drafts", {"result": results})
    Path("back.json").write_text(
        json.dumps(studio(f"projects/{project}/export?exportType=JSON&download_all_tasks=true"))
    )

    assert "Added 0 items and 1 rating" in cli("import", "back.json", "--project", "study").stderr
    (rating,) = frame(layout="ratings").itertuples()
    assert (rating.id, rating.valence, rating.emotions, rating.seconds) == ("007", 2, emotions["value"]["choices"], 3.5)
    assert pd.isna(rating.arousal)
    assert rating.prelabel_shown
    assert rating.shown_valence == valence["value"]["number"]
