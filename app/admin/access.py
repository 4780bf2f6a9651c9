"""Who is asking: a token for the API, a session for the pages. Neither needs the body."""

import hmac
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.requests import HTTPConnection
from starlette.datastructures import FormData

from app.dependencies import Bearer, live_of
from app.registry import sessions, tokens
from app.registry.database import Database
from app.registry.live import Live
from app.registry.tokens import Token

COOKIE = "psacast_admin"
HOME = "/admin"
CLOSED = "Admin is closed. To open it, run: psacast token create NAME --role admin"
_FORGED = "This form did not come from the admin pages. Reload the page and try again."


async def _live(request: Request) -> Live:
    return live_of(request)


Registry = Annotated[Live, Depends(_live)]


def is_open(database: Database) -> bool:
    """Tell whether there is any admin token."""
    return any(token.role == "admin" for token in tokens.in_force(database))


def admin_token(request: HTTPConnection, secret: str, *, login: bool) -> Token:
    """Give the admin token with this secret, or raise `HTTPException` 401, 403 or 429.

    After too many failures the login page takes no token from that address. The API still takes a
    right one, so that one script with a stale token cannot shut out the rest.
    """
    database = live_of(request).database
    source = f"{'login' if login else 'api'} {request.client.host if request.client else ''}"
    token = tokens.find(database, secret)
    if (login or token is None) and sessions.locked_out(database, source):
        wait = int(sessions.FAILURE_WINDOW.total_seconds())
        message = f"There have been too many wrong tokens. Try again in {wait // 60} minutes."
        raise HTTPException(429, message, {"Retry-After": str(wait)})
    if token is None:
        sessions.count_failure(database, source)
        raise Bearer.unauthorized() if is_open(database) else Bearer.unauthorized(CLOSED)
    if token.role != "admin":
        raise HTTPException(403, "This is a client token, and admin needs an admin token.")
    return token


class _AdminBearer(Bearer):
    async def __call__(self, request: HTTPConnection) -> str:  # type: ignore[override]
        secret = await self.secret(request)
        return (await run_in_threadpool(admin_token, request, secret, login=False)).name


require_admin = _AdminBearer()
Admin = Annotated[str, Depends(require_admin)]


@dataclass(frozen=True)
class Session:
    """An admin who has logged in."""

    name: str
    secret: str

    @property
    def csrf(self) -> str:
        """Give the value that his forms carry, which cannot be made without the cookie."""
        return hmac.new(self.secret.encode(), b"csrf", "sha256").hexdigest()

    def check(self, form: FormData) -> None:
        """Raise `HTTPException` 403 unless the form is one of his."""
        if not hmac.compare_digest(tokens.digest(str(form.get("csrf"))), tokens.digest(self.csrf)):
            raise HTTPException(403, _FORGED)


def session_of(request: Request) -> Session | None:
    """Give the session in the request's cookie, if it is still in force."""
    secret = request.cookies.get(COOKIE, "")
    name = sessions.holder(live_of(request).database, secret) if secret else None
    return Session(name, secret) if name else None


def _logged_in(request: Request) -> Session:
    if session := session_of(request):
        return session
    if request.method == "GET":
        raise HTTPException(303, "Log in first.", {"Location": HOME})
    raise HTTPException(403, "You are not logged in, so nothing was changed. Log in at /admin.")


LoggedIn = Annotated[Session, Depends(_logged_in)]


async def _posted(request: Request, session: LoggedIn) -> Session:
    session.check(await request.form(max_files=0, max_fields=5))
    return session


Posted = Annotated[Session, Depends(_posted)]


async def same_origin(request: Request) -> None:
    """Refuse a form that a browser sends from another site. This covers the login form too."""
    if request.method == "GET":
        return
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    if site is not None:
        own = site in ("same-origin", "none")
    else:
        own = origin is None or origin.partition("://")[2] == request.headers.get("host")
    if not own:
        raise HTTPException(403, _FORGED)
