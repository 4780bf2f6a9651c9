"""The admin API."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from app.admin import actions
from app.admin.access import Admin, Registry, require_admin
from app.api.errors import REFUSED
from app.operations import body_limit
from app.registry import audit, store
from app.registry.audit import AuditEntry
from app.registry.comparison import Comparison
from app.registry.store import Entry
from models.joint import file
from models.record import Record

_FILE = {
    "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
}
Before = Annotated[int | None, Query(ge=1, lt=2**31, description="The last id of the page before.")]

router = APIRouter(
    prefix="/api/v1/admin", tags=["Admin"], dependencies=[Depends(require_admin)], responses=REFUSED
)


class Entries(Record):
    """The stored models, newest first."""

    models: list[Entry]


class AuditPage(Record):
    """Up to 100 changes, newest first."""

    entries: list[AuditEntry]


@router.get("/models", summary="List the stored models")
def list_models(live: Registry) -> Entries:
    """Give each with its status."""
    return Entries(models=store.entries(live.database))


@router.post(
    "/models",
    status_code=201,
    summary="Upload a model",
    openapi_extra={"requestBody": {"required": True, **_FILE}},
)
async def upload(request: Request, live: Registry, admin: Admin) -> Entry:
    """Check and store the model file that is the body. It is not served until it is activated."""
    body_limit.allow(request, file.MAX_BYTES)
    return await run_in_threadpool(actions.upload, live, await request.body(), admin)


@router.get("/models/{id}", summary="Compare a model with the active one")
def compare(id: str, live: Registry) -> Comparison:
    """Give both cards, both models' risks for a panel of invented men, and what else changes."""
    return actions.compare(live, store.entry(live.database, id))


@router.get(
    "/models/{id}/file", summary="Download a model", response_class=Response, responses={200: _FILE}
)
def download(id: str, live: Registry) -> Response:
    """Give the file as it was uploaded."""
    return actions.download(live, id)


@router.post("/models/{id}/activate", summary="Activate a model")
def activate(id: str, live: Registry, admin: Admin) -> Entry:
    """Have it answer for its population, on every worker within 2 seconds."""
    return actions.activate(live, id, admin)


@router.post("/models/{id}/withdraw", summary="Withdraw a model")
def withdraw(id: str, live: Registry, admin: Admin) -> Entry:
    """Stop it from answering, even when pinned."""
    return actions.withdraw(live, id, admin)


@router.get("/audit", summary="Read the audit log")
def audit_log(live: Registry, before: Before = None) -> AuditPage:
    """Say who did what, and when."""
    return AuditPage(entries=audit.entries(live.database, before))
