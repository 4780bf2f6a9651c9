"""The admin pages. They need no JavaScript."""

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse
from starlette.datastructures import UploadFile

from app.admin import access, actions
from app.admin.access import COOKIE, HOME, LoggedIn, Posted, Registry, Session
from app.admin.api import Before
from app.operations import body_limit
from app.prediction.notices import RefusalError
from app.registry import audit, sessions, store
from app.registry.live import Live
from app.templating import page
from models.joint import file

_FORM_BYTES = 10_000

router = APIRouter(prefix=HOME, include_in_schema=False, dependencies=[Depends(access.same_origin)])


@router.get("")
def home(request: Request, live: Registry) -> Response:
    """Show the models, or the way in."""
    session = access.session_of(request)
    return _models_page(live, session) if session else _login_page(live)


@router.post("/login")
async def log_in(request: Request, live: Registry) -> Response:
    """Trade a token for a session."""
    body_limit.allow(request, _FORM_BYTES)
    form = await request.form(max_files=0)
    return await run_in_threadpool(_log_in, request, live, str(form.get("token", "")).strip())


def _log_in(request: Request, live: Live, secret: str) -> Response:
    try:
        token = access.admin_token(request, secret, login=True)
    except HTTPException as refusal:
        refused = _login_page(live, refusal.status_code, refusal.detail)
        refused.headers.update(refusal.headers or {})
        return refused
    response = RedirectResponse(HOME, 303)
    response.set_cookie(
        COOKIE,
        sessions.start(live.database, token),
        max_age=int(sessions.LIFETIME.total_seconds()),
        path=HOME,
        # The browser's word counts too, in case the proxy in front does not say that it uses TLS.
        secure="https" in (request.scope["scheme"], request.headers.get("origin", "")[:5]),
        httponly=True,
        samesite="strict",
    )
    return response


@router.post("/logout")
def log_out(live: Registry, session: Posted) -> Response:
    """End the session on the server, and not only in this browser."""
    sessions.end(live.database, session.secret)
    response = RedirectResponse(HOME, 303)
    response.delete_cookie(COOKIE, HOME, httponly=True, samesite="strict")
    return response


@router.post("/models")
async def upload(request: Request, live: Registry, session: LoggedIn) -> Response:
    """Store a file and go to its comparison, or say why not."""
    body_limit.allow(request, file.MAX_BYTES + _FORM_BYTES)
    async with request.form(max_files=1, max_fields=5) as form:
        session.check(form)
        chosen = form.get("file")
        content = await chosen.read() if isinstance(chosen, UploadFile) else b""
    try:
        entry = await run_in_threadpool(actions.upload, live, content, session.name)
    except RefusalError as refusal:
        return await run_in_threadpool(_models_page, live, session, str(refusal))
    return RedirectResponse(f"{HOME}/models/{entry.id}", 303)


@router.get("/models/{id}")
def compare(id: str, live: Registry, session: LoggedIn) -> Response:
    """Show a model beside the active one."""
    entry = store.entry(live.database, id)
    return page(
        "admin/compare.html",
        session=session,
        entry=entry,
        comparison=actions.compare(live, entry),
        fixed=live.fixed and actions.FIXED,
    )


@router.get("/models/{id}/file")
def download(id: str, live: Registry, _: LoggedIn) -> Response:
    """Send the model's file."""
    return actions.download(live, id)


@router.post("/models/{id}/activate")
def activate(id: str, live: Registry, session: Posted) -> Response:
    """Activate a model."""
    actions.activate(live, id, session.name)
    return RedirectResponse(HOME, 303)


@router.post("/models/{id}/withdraw")
def withdraw(id: str, live: Registry, session: Posted) -> Response:
    """Withdraw a model."""
    actions.withdraw(live, id, session.name)
    return RedirectResponse(HOME, 303)


@router.get("/audit")
def audit_log(live: Registry, session: LoggedIn, before: Before = None) -> Response:
    """Show a page of the audit log."""
    entries = audit.entries(live.database, before)
    more = len(entries) == audit.PAGE
    return page("admin/audit.html", session=session, entries=entries, more=more)


def _login_page(live: Live, status: int = 200, problem: str | None = None) -> Response:
    is_open = access.is_open(live.database)
    return page("admin/login.html", status, session=None, is_open=is_open, problem=problem)


def _models_page(live: Live, session: Session, problem: str | None = None) -> Response:
    live.refresh()
    return page(
        "admin/models.html",
        422 if problem else 200,
        session=session,
        entries=store.entries(live.database),
        serving=live.snapshot.catalogue,
        trouble=live.snapshot.problem,
        fixed=live.fixed and actions.FIXED,
        problem=problem,
        most_megabytes=file.MAX_BYTES // 10**6,
    )
