"""The plain HTML forms that start and end a session. A Streamlit page cannot set an HttpOnly cookie."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path
from urllib.parse import parse_qsl

import jinja2
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from ...values import AffectoryError
from ...workflows import accounts
from ...workflows.projects import find_project, open_database
from ..widgets import ASSETS_URL
from .bodies import body_of
from .guard import COOKIE, user_of

MAX_FORM_BYTES = 8000
Form = Mapping[str, str]
_TEMPLATE = jinja2.Template(Path(__file__).with_name("form.html").read_text(encoding="utf-8"), autoescape=True)


def _page(form: str, error: AffectoryError | None = None, **values: object) -> Response:
    status = 429 if isinstance(error, accounts.TooManyAttemptsError) else 400 if error else 200
    page = _TEMPLATE.render(form=form, error=error, assets=ASSETS_URL, shortest=accounts.SHORTEST_PASSWORD, **values)
    return HTMLResponse(page, status, headers={"Cache-Control": "no-store"})


def _with_session(request: Request, token: str, place: str = "/") -> Response:
    response = RedirectResponse(place, 303)
    secure = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https:")
    response.set_cookie(COOKIE, token, accounts.SESSION_SECONDS, secure=secure, httponly=True, samesite="lax")
    return response


def _client(request: Request) -> str:
    return request.client.host if request.client else ""


def _sign_in(request: Request, form: Form | None) -> Response:
    database = open_database()
    if form is None:
        if user_of(request.cookies.get(COOKIE)):
            return RedirectResponse("/", 303)
        return _page("sign-in" if accounts.has_accounts(database) else "not-set-up")
    try:
        return _with_session(request, accounts.sign_in(database, form["name"], form["password"], _client(request)))
    except AffectoryError as error:
        return _page("sign-in", error, name=form["name"])


def _join(request: Request, form: Form | None) -> Response:
    database, token = open_database(), request.path_params["token"]
    try:
        invitation = accounts.invitation_for(database, token)
    except AffectoryError as error:
        return _page("used", error)
    if form is None:
        return _page("join", invitation=invitation, name=invitation.name or "")
    try:
        session = accounts.accept(database, token, form["name"], form["password"], _client(request))
    except AffectoryError as error:
        return _page("join", error, invitation=invitation, name=invitation.name or form["name"])
    project = find_project(database, id=invitation.project_id or 0)
    return _with_session(request, session, f"/review?project={project.uid}" if project else "/")


def _account(request: Request, form: Form | None) -> Response:
    database, user = open_database(), request.user
    if not user.has_account:
        return RedirectResponse("/", 303)
    if form is None:
        return _page("account", name=user.name)
    if leaving := form["sign_out"]:
        if leaving == "everywhere":
            accounts.end_sessions(database, user.name)
        accounts.sign_out(database, request.cookies[COOKIE])
        response = RedirectResponse("/sign-in", 303)
        response.delete_cookie(COOKIE)
        return response
    try:
        session = accounts.change_password(database, user, form["old"], form["password"], _client(request))
    except AffectoryError as error:
        return _page("account", error, name=user.name)
    return _with_session(request, session)


def _form_route(path: str, answer: Callable[[Request, Form | None], Response]) -> Route:
    async def endpoint(request: Request) -> Response:
        form = None
        if request.method == "POST":
            body = await body_of(request, "application/x-www-form-urlencoded", MAX_FORM_BYTES)
            form = defaultdict(str, parse_qsl(body.decode(errors="replace")))
        return await run_in_threadpool(answer, request, form)

    return Route(path, endpoint, methods=["GET", "POST"])


ROUTES = [_form_route("/sign-in", _sign_in), _form_route("/join/{token}", _join), _form_route("/account", _account)]
