"""The processes in which a server's jobs run, one for each kind, so that no model stalls a page or another kind."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import get_args

from ..storage.db.jobs import JobKind
from .jobs import POLL_SECONDS, has_free_job, run_free_job
from .projects import TRAININGS, open_database

DEVICE_VARIABLE = "AFFECTORY_DEVICE"
# Annotators' requests come first.
NICENESS: dict[JobKind, int] = {"prelabel": 10, "adapt": 5, "finetune": 19, "train": 19}


def workers_device() -> str:
    return os.environ.get(DEVICE_VARIABLE, "auto")


@contextmanager
def workers_running() -> Iterator[None]:
    """Starts each worker when there is work for it, and again if it dies. Pre-labelling's waits ready."""
    ended = threading.Event()

    def supervise(kind: JobKind) -> None:
        while not ended.is_set():
            if kind != "prelabel" and not has_free_job(open_database(), kind):
                ended.wait(0.5)
                continue
            # -P keeps the working folder's files from shadowing modules.
            with subprocess.Popen([sys.executable, "-P", "-m", __name__, kind], stdin=subprocess.PIPE) as worker:
                while not ended.wait(1) and worker.poll() is None:
                    pass

    supervisors = [threading.Thread(target=supervise, args=[kind], daemon=True) for kind in get_args(JobKind)]
    for supervisor in supervisors:
        supervisor.start()
    try:
        yield
    finally:
        ended.set()
        for supervisor in supervisors:
            supervisor.join()


def _end_with_the_server() -> None:
    """Its pipe closes however it ends, even by kill -9. The job's lease then runs out."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def main(kind: JobKind) -> None:
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(NICENESS[kind])
    while True:
        if not run_free_job(open_database(), kind, workers_device()):
            if kind in TRAININGS:
                return  # Training's gigabytes go back.
            time.sleep(POLL_SECONDS)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        main(sys.argv[1])  # type: ignore[arg-type]
