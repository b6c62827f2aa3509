"""One check around every request, the websocket included. Streamlit's own checks skip mounted routes."""

from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...storage.db.accounts import User
from ...values import is_loopback
from ...workflows import access
from ...workflows.address import Address, served_address
from ...workflows.projects import open_database

COOKIE = "affectory_session"
# Everything else needs a session, so a new route is closed until it is listed here.
OPEN_PATHS = ("/sign-in", "/_stcore/health")
OPEN_FOLDERS = ("/join/", "/widgets/")

# Whatever a text may hold, the browser loads nothing from elsewhere, and no other site frames the app.
_HEADERS = {
    "Content-Security-Policy": "default-src 'self' blob: data: 'unsafe-inline' 'unsafe-eval'; "
    "frame-ancestors 'none'; form-action 'self'; base-uri 'self'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}
_CLOSE = {"type": "websocket.close", "code": 1008}


def user_of(token: str | None) -> User | None:
    return access.identify(open_database(), token, shared=served_address().is_shared)


def _host_name(host: str) -> str:
    try:
        return "" if "@" in host else urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def _foreign(scope: Scope, address: Address) -> str | None:
    """Why a request that comes by the wrong way, or from another site, is refused."""
    headers = Headers(scope=scope)
    host, origin = headers.get("host", ""), headers.get("origin")
    relayed = "forwarded" in headers or "x-forwarded-for" in headers
    if not address.is_shared and (relayed or not is_loopback((scope.get("client") or [""])[0])):
        return "Affectory answers only on this machine. Behind a proxy or tunnel, start it with --public-url."
    if not address.answers_to(_host_name(host)):
        return "Affectory does not answer at this address. To use it, start the server with --public-url."
    from_elsewhere = headers.get("sec-fetch-site", "none") not in ("same-origin", "none")
    if (origin and origin not in (f"http://{host}", address.public_url)) or (
        from_elsewhere and (scope["path"].startswith("/api/") or scope.get("method") == "POST")
    ):
        return "Affectory does not answer requests from other sites."
    return None


def _admit(scope: Scope, token: str | None) -> Response | None:
    """Notes who is asking, or gives the answer for someone who may not."""
    path = scope["path"]
    if path in OPEN_PATHS or path.startswith(OPEN_FOLDERS):
        return None
    if (user := user_of(token)) is None:
        is_page = scope.get("method") == "GET" and not path.startswith(("/api/", "/_stcore/"))
        return RedirectResponse("/sign-in", 303) if is_page else PlainTextResponse("Sign in first.", 401)
    if path.startswith("/_stcore/upload_file") and not access.leads_any(open_database(), user):
        return PlainTextResponse("Only a lead can upload files.", 403)
    scope["user"] = user
    return None


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        token, is_socket = HTTPConnection(scope).cookies.get(COOKIE), scope["type"] == "websocket"

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        async def receive_while_signed_in() -> Message:
            message = await receive()
            if message["type"] == "websocket.receive" and not await run_in_threadpool(user_of, token):
                await send(_CLOSE)
                return {"type": "websocket.disconnect", "code": 1008}
            return message

        reason = _foreign(scope, served_address())
        refusal = PlainTextResponse(reason, 403) if reason else await run_in_threadpool(_admit, scope, token)
        if refusal:
            return await (send(_CLOSE) if is_socket else refusal(scope, receive, send))
        if is_socket:
            # The origin is sound. Where a proxy has changed the Host, Streamlit would look up our external IP over it.
            del MutableHeaders(scope=scope)["origin"]
        return await self._app(scope, receive_while_signed_in if is_socket else receive, send_with_headers)
