"""The command that runs the app."""

import os
import socket
import sys
import threading
import webbrowser
from contextlib import suppress

import click

from ..values import AffectoryError, is_loopback
from .shared import device_option, tell


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise AffectoryError(
            f"Cannot listen on {host} port {port}: {os.strerror(error.errno or 0)}. Choose another with --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="A loopback address.")
@click.option("--port", type=click.IntRange(0, 65535), default=8501, show_default=True)
@device_option
@click.option("--no-browser", is_flag=True, help="Do not open the app in a browser.")
def serve(host: str, port: int, device: str, no_browser: bool) -> None:
    """Run the app.

    Example: affectory serve --port 8600
    """
    if not is_loopback(host):
        raise AffectoryError(
            f"The app has no sign-in, so it listens only on this machine, not on {host}. "
            "Use 127.0.0.1, and an SSH tunnel from elsewhere."
        )
    import uvicorn

    from ..core.runtime.devices import choose_device
    from ..workflows.projects import open_database
    from ..workflows.worker import DEVICE_VARIABLE

    os.environ[DEVICE_VARIABLE] = device if device == "auto" else choose_device(device)
    home = open_database().home
    with _listen(host, port) as listener:
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        config = uvicorn.Config(
            "affectory.app:app", log_config=None, access_log=False, proxy_headers=False, timeout_graceful_shutdown=3
        )
        config.load()
        tell([f"Affectory is at {url}", f"Its data is in {home}"])
        has_screen = sys.platform != "linux" or "DISPLAY" in os.environ or "WAYLAND_DISPLAY" in os.environ
        if has_screen and sys.stderr.isatty() and not no_browser:
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])
