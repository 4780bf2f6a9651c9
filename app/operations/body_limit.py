"""A limit on the size of every request body.

Starlette's own answers in plain text. This raises where the body is read, so the 413 takes the form
of every other failure of that route, and comes after a refusal of the caller's token.
"""

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import Message, Receive, Scope

MAX_BODY_BYTES = 10_000_000
_KEY = "psacast.max_body_bytes"


def allow(request: Request, most_bytes: int) -> None:
    """Set another limit for this request, before its body is read."""
    request.scope[_KEY] = most_bytes


def limited(scope: Scope, receive: Receive) -> Receive:
    """Wrap a request's source of bytes. A declared length is refused before any is read."""
    length = Headers(scope=scope).get("content-length", "")
    declared, received = int(length) if length.isdecimal() else 0, 0

    def check(size: int) -> None:
        if size > (most := scope.get(_KEY, MAX_BODY_BYTES)):
            raise HTTPException(413, f"This is too large: the limit is {most / 1e6:.2g} MB.")

    async def receive_within_limit() -> Message:
        nonlocal received
        check(declared)
        message = await receive()
        received += len(message.get("body", b""))
        check(received)
        return message

    return receive_within_limit
