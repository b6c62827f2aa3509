"""Labelling several files, in one process and on a Ray cluster on loopback."""

import contextlib
import gzip
import os
import secrets
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest
from helpers import free_port, read_csv, read_jsonl, sentences, wait_until, write_csv, write_jsonl

from affectory.storage.files.table import ReadOptions
from affectory.workflows import cluster
from affectory.workflows.label import LabelOptions
from affectory.workflows.label_files import label_files


@pytest.fixture(autouse=True)
def posts(home):
    Path("posts/May").mkdir(parents=True)
    write_csv("posts/a.csv", [["id", "text"], ["007", "I love it!"], ["2", " "], ["3", "=What a mess"]])
    write_jsonl("posts/May/b.jsonl", [{"n": n, "body": text} for n, text in enumerate(sentences(3))])
    Path("posts/c.txt.gz").write_bytes(gzip.compress(b"Thank you so much.\n"))
    Path("posts/._a.csv").write_bytes(b"\0\5")


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in Path(folder).rglob("*.*")}


def test_each_file_of_a_folder_is_labelled_as_it_would_be_alone(cli):
    assert "of 3 files" in cli("label", "posts", "-o", "posts/out").stderr
    cli("label", "posts", "-o", "posts/out")
    assert set(contents("posts/out")) == {"a.csv", "May/b.jsonl", "c.txt.csv"}
    assert read_csv("posts/out/a.csv") == cli.rows("label", "posts/a.csv")
    cli("label", "posts/a.csv", "posts/May/b.jsonl", "-o", "two")
    assert read_jsonl("two/b.jsonl") == read_jsonl("posts/out/May/b.jsonl")


def test_nothing_is_written_if_a_file_is_bad_or_would_be_overwritten(cli):
    before = contents("posts")
    assert "Name one with -o" in cli.refusal("label", "posts/a.csv", "posts/c.txt.gz", "-o", "out.csv")
    assert "holds the files" in cli.refusal("label", "posts", "-o", "posts")
    assert "one of the files" in cli.refusal("label", "posts/a.csv", "-o", "posts")
    assert "also where" in cli.refusal("label", "posts/a.csv", write_csv("A.csv", [["text"], ["Fine."]]), "-o", "out")
    assert contents("posts") == before
    Path("posts/z.jsonl").write_text('{"text": "cut off')
    assert "z.jsonl" in cli.refusal("label", "posts", "-o", "out")
    assert not Path("out").exists()


@pytest.fixture
def head(monkeypatch, tmp_path):
    """A Ray cluster's process and address."""
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_AUTH_MODE", "token")
    monkeypatch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # Ray then listens on loopback.
    # Without this file, Ray asks the clouds' metadata services where it is, even with its reporting off.
    Path("ray_bootstrap_config.yaml").write_text("{}")
    port, log = free_port(), Path("ray.log")
    # A socket's path must be short.
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as short, log.open("w") as output:
        options = f"--node-ip-address 127.0.0.1 --port {port} --num-cpus 2 --include-dashboard false --temp-dir {short}"
        command = [Path(sys.executable).with_name("ray"), "start", "--head", "--block", *options.split()]
        own = {**os.environ, "HOME": str(tmp_path), "PYTHONUNBUFFERED": "1", "RAY_TMPDIR": short}
        process = psutil.Popen(command, env=own, stdout=output, stderr=subprocess.STDOUT)
        try:
            wait_until(lambda: "Ray runtime started" in log.read_text() or process.poll() is not None)
            assert process.poll() is None, log.read_text()
            yield process, f"127.0.0.1:{port}"
        finally:
            for started in [process, *process.children(recursive=True)]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    started.kill()
            process.wait()


def test_ray_gives_the_same_files_though_a_worker_is_killed(cli, head, monkeypatch):
    process, address = head
    monkeypatch.setitem(cluster.TEXTS_A_BLOCK, "cpu", 40)
    write_csv("posts/many.csv", [["text"], *zip(sentences(1600))])
    killed = []

    def kill_a_worker(done, total):
        if not killed:
            own = process.children(recursive=True)
            killed.append(next(child for child in own if "_Worker" in " ".join(child.cmdline())))
            killed[0].kill()

    options = LabelOptions(device="cpu", emotions="plutchik")
    notes = label_files([Path("posts")], Path("spread"), ReadOptions(), options, kill_a_worker, address)
    assert "on Ray" in notes[-1]
    assert killed
    cli("label", "posts", "-o", "alone", "--device", "cpu", "--emotions", "plutchik")
    assert contents("spread") == contents("alone")


@pytest.mark.parametrize("address", ["ray://127.0.0.1:10001", "local", ""])
def test_only_a_running_cluster_is_used(cli, address):
    assert "HOST:PORT" in cli.refusal("label", "posts/a.csv", "-o", "out.csv", "--ray", address)


def test_an_address_where_nothing_listens_is_refused_at_once(cli):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        assert "Cannot join" in cli.refusal("label", "posts/a.csv", "-o", "out.csv", "--ray", address)
