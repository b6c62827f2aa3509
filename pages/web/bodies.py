"""Reading a request's body, up to a limit."""

from starlette.exceptions import HTTPException
from starlette.requests import Request


async def body_of(request: Request, content_type: str, most_bytes: int) -> bytes:
    if request.headers.get("content-type", "").partition(";")[0] != content_type:
        raise HTTPException(415, f"Send {content_type}.")
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most_bytes:
            raise HTTPException(413, "The request is too large.")
    return bytes(body)
