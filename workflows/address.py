"""Where the server is, as its users' browsers see it."""

import ipaddress
import os
import socket
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import msgspec

from ..values import AffectoryError, is_loopback

_VARIABLE = "AFFECTORY_ADDRESS"
_FILE = "address.json"


def _as_ip(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _origin(scheme: str, host: str, port: int | None) -> str:
    usual = port in (None, 443 if scheme == "https" else 80)
    return f"{scheme}://{f'[{host}]' if ':' in host else host}{'' if usual else f':{port}'}"


def checked_url(written: str) -> str:
    """As a browser writes it in an Origin header."""
    try:
        url = urlsplit(written.strip())
        if url.scheme in ("http", "https") and url.hostname and not (url.path.strip("/") or url.query or url.username):
            return _origin(url.scheme, url.hostname.encode("idna").decode(), url.port)
    except ValueError:
        pass
    raise AffectoryError(
        f"{written!r} is not a public URL. Write one such as https://ratings.example.org, with no path."
    )


@dataclass(frozen=True)
class Address:
    host: str = "127.0.0.1"
    port: int = 8501
    public_url: str | None = None

    @property
    def is_shared(self) -> bool:
        """Whether other machines can reach it, so that it requires accounts."""
        return self.public_url is not None or not is_loopback(self.host)

    @property
    def url(self) -> str:
        everywhere = (ip := _as_ip(self.host)) is not None and ip.is_unspecified
        return self.public_url or _origin("http", socket.gethostname().lower() if everywhere else self.host, self.port)

    def link(self, token: str) -> str:
        return f"{self.url}/join/{token}"

    def answers_to(self, host: str) -> bool:
        """Any other name is that of a site which has pointed it at this machine."""
        if is_loopback(host) or host == urlsplit(self.url).hostname:
            return True
        machine = socket.gethostname().lower().partition(".")[0]
        return self.is_shared and not self.public_url and (_as_ip(host) is not None or host == f"{machine}.local")

    def announce(self, home: Path) -> None:
        """To the app in this process, and to later commands that print links."""
        os.environ[_VARIABLE] = msgspec.json.encode(self).decode()
        (home / _FILE).write_text(os.environ[_VARIABLE], encoding="utf-8")


def served_address() -> Address:
    return msgspec.json.decode(os.environ.get(_VARIABLE, "{}"), type=Address)


def last_address(home: Path) -> Address:
    return msgspec.json.decode((home / _FILE).read_bytes(), type=Address) if (home / _FILE).exists() else Address()
