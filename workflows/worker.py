"""The process in which a server's jobs run, so that no model stalls a page."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from .prelabel import POLL_SECONDS, run_free_job
from .projects import open_database

DEVICE_VARIABLE = "AFFECTORY_DEVICE"


@contextmanager
def worker_running() -> Iterator[None]:
    """Starts the worker, and again if it dies."""
    ended = threading.Event()

    def supervise() -> None:
        while not ended.is_set():
            # -P keeps the working folder's files from shadowing modules.
            with subprocess.Popen([sys.executable, "-P", "-m", __name__], stdin=subprocess.PIPE) as worker:
                while not ended.wait(1) and worker.poll() is None:
                    pass

    supervisor = threading.Thread(target=supervise, daemon=True)
    supervisor.start()
    try:
        yield
    finally:
        ended.set()
        supervisor.join()


def _end_with_the_server() -> None:
    """Its pipe closes however it ends, even by kill -9. The job's lease then runs out."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def main() -> None:
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(5)  # Annotators' requests come first.
    database = open_database()
    while True:
        if not run_free_job(database, os.environ.get(DEVICE_VARIABLE, "auto")):
            time.sleep(POLL_SECONDS)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        main()
