"""The command that runs the app."""

import os
import socket
import sys
import threading
import webbrowser
from contextlib import suppress

import click

from ..values import AffectoryError
from .shared import device_option, tell


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = error.strerror if isinstance(error, socket.gaierror) else os.strerror(error.errno or 0)
        raise AffectoryError(
            f"Cannot listen on {host} port {port}: {cause}. Choose another with --port or --host."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Any but a loopback address requires accounts.")
@click.option("--port", type=click.IntRange(0, 65535), default=8501, show_default=True)
@click.option("--public-url", metavar="URL", help="The address at a proxy or tunnel. It requires accounts.")
@device_option
@click.option("--no-browser", is_flag=True, help="Do not open the app in a browser.")
def serve(host: str, port: int, public_url: str | None, device: str, no_browser: bool) -> None:
    """Run the app.

    Example: affectory serve --port 8600
    """
    import uvicorn

    from ..core.runtime.devices import choose_device
    from ..workflows import accounts
    from ..workflows.address import Address, checked_url
    from ..workflows.projects import open_database
    from ..workflows.worker import DEVICE_VARIABLE

    public_url = None if public_url is None else checked_url(public_url)
    os.environ[DEVICE_VARIABLE] = device if device == "auto" else choose_device(device)
    database = open_database()
    with _listen(host, port) as listener:
        address = Address(host.lower() or "0.0.0.0", listener.getsockname()[1], public_url)
        address.announce(database.home)
        # A proxy on this machine names the real client, whose sign-in attempts are counted.
        proxied = public_url is not None
        config = uvicorn.Config(
            "affectory.app:app", log_config=None, access_log=False, proxy_headers=proxied, timeout_graceful_shutdown=3
        )
        config.load()
        url = address.url
        tell([f"Affectory is at {url}", f"Its data is in {database.home}"])
        if address.is_shared and url.startswith("http:"):
            tell(["Passwords and texts cross the network unencrypted. Beyond a trusted one, use a proxy with TLS."])
        if address.is_shared and not accounts.has_accounts(database):
            url = address.link(accounts.set_up_token(database))
            tell([f"Make the lead's account with this link, which works once: {url}"])
        has_screen = sys.platform != "linux" or "DISPLAY" in os.environ or "WAYLAND_DISPLAY" in os.environ
        if has_screen and sys.stderr.isatty() and not no_browser:
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])
