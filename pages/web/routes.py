"""What the widgets ask of the server, without a rerun of their page."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files
from typing import Annotated, Any, TypeVar

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from ...storage.db.database import Database
from ...storage.db.projects import Project
from ...workflows import explore, review
from ...workflows.projects import find_project, open_database
from ..widgets import ASSETS, ASSETS_URL
from . import downloads

MAX_BODY_BYTES = 4 << 20
Asked = TypeVar("Asked")
ItemId = Annotated[int, msgspec.Meta(gt=0, lt=2**53)]


@dataclass(frozen=True)
class OneItem:
    item: ItemId | None = None


@dataclass(frozen=True)
class MoreCards:
    held: Annotated[list[ItemId], msgspec.Meta(max_length=20_000)]
    skipped: bool = False


@dataclass(frozen=True)
class Decisions:
    decisions: Annotated[list[review.Sent], msgspec.Meta(max_length=500)]


async def _body(request: Request) -> bytes:
    # A form on another site can post text, but not JSON.
    if request.headers.get("content-type", "").partition(";")[0] != "application/json":
        raise HTTPException(415, "Send JSON.")
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise HTTPException(413, "The request is too large.")
    return bytes(body)


def _project_route(name: str, shape: type[Asked], answer: Callable[[Database, Project, Asked], Any]) -> Route:
    def work(uid: str, asked: Asked) -> bytes:
        if (project := find_project(open_database(), uid=uid)) is None:
            raise HTTPException(404, "This project is no longer here.")
        return msgspec.json.encode(answer(open_database(), project, asked))

    async def endpoint(request: Request) -> Response:
        try:
            asked = msgspec.json.decode(await _body(request), type=shape)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise HTTPException(400, str(error)) from error
        content = await run_in_threadpool(work, request.path_params["uid"], asked)
        return Response(content, media_type="application/json", headers={"Cache-Control": "no-store"})

    return Route(f"/api/projects/{{uid}}/{name}", endpoint, methods=["POST"])


async def _plotly(request: Request) -> FileResponse:
    return FileResponse(str(files("plotly") / "package_data/plotly.min.js"), media_type="text/javascript")


ROUTES: list[BaseRoute] = [
    _project_route(
        "opening", OneItem, lambda database, project, asked: review.open_review(database, project, asked.item)
    ),
    _project_route(
        "cards",
        MoreCards,
        lambda database, project, asked: review.deal(database, project, asked.held, skipped=asked.skipped),
    ),
    _project_route(
        "decisions",
        Decisions,
        lambda database, project, asked: {"refused": review.save(database, project, asked.decisions)},
    ),
    _project_route(
        "text", OneItem, lambda database, project, asked: explore.item_text(database, project, asked.item or 0)
    ),
    Route(downloads.PATH, downloads.fetch),
    Route(f"{ASSETS_URL}/plotly.min.js", _plotly),
    Mount(ASSETS_URL, StaticFiles(directory=ASSETS)),
]
