"""Files that a page has made, waiting on disk until the browser fetches them once."""

import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from starlette.background import BackgroundTask
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse

from ...storage.db.accounts import User

PATH = "/api/downloads/{token}"
_waiting: dict[tuple[int, str], tuple[tempfile.TemporaryDirectory[str], Path]] = {}


@dataclass(frozen=True)
class Download:
    path: Path
    url: str


@contextmanager
def prepared(name: str, user: User) -> Iterator[Download]:
    """Write the file to the download's path. It is on offer to that user once that has gone well."""
    folder, token = tempfile.TemporaryDirectory(prefix="affectory-"), secrets.token_urlsafe()
    path = Path(folder.name) / (
        "".join(char if char.isalnum() or char in " .-_" else "_" for char in name)[-80:].lstrip(".")
    )
    yield Download(path, PATH.format(token=token))
    _waiting[user.id, token] = folder, path


async def fetch(request: Request) -> FileResponse:
    if (found := _waiting.pop((request.user.id, request.path_params["token"]), None)) is None:
        raise HTTPException(404, "This download has been fetched already. Export it again.")
    folder, path = found
    return FileResponse(
        path, filename=path.name, headers={"Cache-Control": "no-store"}, background=BackgroundTask(folder.cleanup)
    )
