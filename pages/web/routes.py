"""What the widgets ask of the server, without a rerun of their page."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files
from typing import Annotated, Any

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from ...storage.db.database import Database
from ...workflows import adjudication, review
from ...workflows.access import Member, memberships
from ...workflows.cards import Sent
from ...workflows.projects import open_database
from ..widgets import ASSETS, ASSETS_URL
from . import downloads, signing_in
from .bodies import body_of

MAX_BODY_BYTES = 4 << 20
ItemId = Annotated[int, msgspec.Meta(gt=0, lt=2**53)]


@dataclass(frozen=True)
class OneItem:
    item: ItemId | None = None


@dataclass(frozen=True)
class MoreCards:
    held: Annotated[tuple[ItemId, ...], msgspec.Meta(max_length=20_000)] = ()
    ahead: Annotated[int, msgspec.Meta(ge=0)] = 0
    skipped: bool = False


@dataclass(frozen=True)
class Decisions:
    decisions: Annotated[tuple[Sent, ...], msgspec.Meta(max_length=500)] = ()
    user: int | None = None
    """Who made them. Someone else may have signed in at that browser since."""


def _project_route[Asked](
    name: str, shape: type[Asked], answer: Callable[[Database, Member, Asked], Any], *, annotators_too: bool = False
) -> Route:
    def work(request: Request, body: bytes) -> bytes:
        found = memberships(open_database(), request.user, uid=request.path_params["uid"])
        if not found:
            raise HTTPException(404, "You have no such project here.")
        if not (found[0].is_lead or annotators_too):
            raise HTTPException(403, "This is for the project's lead.")
        try:
            asked = msgspec.json.decode(body, type=shape)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise HTTPException(400, str(error)) from error
        return msgspec.json.encode(answer(open_database(), found[0], asked))

    async def endpoint(request: Request) -> Response:
        # A form on another site can post text, but not JSON.
        content = await run_in_threadpool(work, request, await body_of(request, "application/json", MAX_BODY_BYTES))
        return Response(content, media_type="application/json", headers={"Cache-Control": "no-store"})

    return Route(f"/api/projects/{{uid}}/{name}", endpoint, methods=["POST"])


def _save(database: Database, member: Member, asked: Decisions) -> dict[str, object]:
    if asked.user not in (None, member.user.id):
        raise HTTPException(409, "Someone else is signed in.")
    return {"refused": review.save(database, member, asked.decisions), "version": member.project.version.number}


def _deal(database: Database, member: Member, asked: MoreCards) -> object:
    return review.deal(database, member, asked.held, asked.ahead, skipped=asked.skipped)


def _text(database: Database, member: Member, asked: OneItem) -> str | None:
    from ...workflows.explore.texts import item_text  # It needs pandas, which the first card should not wait for.

    return item_text(database, member.project, asked.item or 0)


async def _signed_in(request: Request) -> Response:
    return Response(status_code=204, headers={"Cache-Control": "no-store"})


def _plotly(request: Request) -> Response:
    """In one piece: each chunk of a file would wait its turn with the page that is being made."""
    script = (files("plotly") / "package_data/plotly.min.js").read_bytes()
    return Response(script, media_type="text/javascript", headers={"Cache-Control": "max-age=31536000, immutable"})


ROUTES: list[BaseRoute] = [
    _project_route("decisions", Decisions, _save, annotators_too=True),
    _project_route("review/cards", MoreCards, _deal, annotators_too=True),
    _project_route(
        "review/opening", OneItem, lambda db, own, one: review.open_review(db, own, one.item), annotators_too=True
    ),
    _project_route("review/standing", OneItem, lambda db, own, _: review.standing_of(db, own), annotators_too=True),
    _project_route("adjudicate/cards", MoreCards, lambda db, own, more: adjudication.deal_disputes(db, own, more.held)),
    _project_route("adjudicate/opening", OneItem, lambda db, own, _: adjudication.open_adjudication(db, own)),
    _project_route("adjudicate/standing", OneItem, lambda db, own, _: adjudication.standing_of_disputes(db, own)),
    _project_route(
        "selection/cards", MoreCards, lambda db, own, more: review.deal_selection(db, own, more.held, more.ahead)
    ),
    _project_route("selection/opening", OneItem, lambda db, own, _: review.open_selection(db, own)),
    _project_route("selection/standing", OneItem, lambda db, own, _: review.standing_of_selection(db, own)),
    _project_route("text", OneItem, _text),
    Route("/api/session", _signed_in),
    Route(downloads.PATH, downloads.fetch),
    *signing_in.ROUTES,
    Route(f"{ASSETS_URL}/plotly.min.js", _plotly),
    Mount(ASSETS_URL, StaticFiles(directory=ASSETS)),
]
