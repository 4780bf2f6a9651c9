"""Who did what. An entry is written in the transaction of the change that it records."""

import datetime

import sqlalchemy as sa

from app.registry.database import Database
from app.registry.tables import audit_log, now
from models.record import Record

PAGE = 100


class AuditEntry(Record):
    """One change. `subject` is a model's id or a token's name."""

    id: int
    at: datetime.datetime
    actor: str
    action: str
    subject: str
    detail: str


def record(
    connection: sa.Connection, actor: str, action: str, subject: str, detail: str = ""
) -> None:
    """Add an entry."""
    entry = {"at": now(), "actor": actor, "action": action, "subject": subject, "detail": detail}
    connection.execute(audit_log.insert().values(entry))


def entries(database: Database, before: int | None = None) -> list[AuditEntry]:
    """List a page of entries, newest first, from just before the one with the given id."""
    query = audit_log.select().order_by(audit_log.c.id.desc()).limit(PAGE)
    if before is not None:
        query = query.where(audit_log.c.id < before)
    with database.reading() as connection:
        return [AuditEntry(**row) for row in connection.execute(query).mappings()]
