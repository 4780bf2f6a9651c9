"""The stored models, and every change to them. Each change is one transaction."""

import datetime
import hashlib
import re
from typing import Literal

import sqlalchemy as sa
from pydantic import Field

from app.registry import audit
from app.registry.database import Database
from app.registry.errors import ConflictError, NotFoundError
from app.registry.tables import active_models, audit_log, model_files, models, now
from app.resources import REFERENCE_MODEL
from models.errors import ModelFileError
from models.joint import file
from models.joint.model import JointModel
from models.record import Record

_STATUS = sa.case(
    (active_models.c.model_id.is_not(None), "active"),
    (models.c.withdrawn, "withdrawn"),
    (models.c.served_file.is_not(None), "retired"),
    else_="uploaded",
)
_ENTRIES = sa.select(
    *(column for column in models.c if column.name != "withdrawn"), _STATUS.label("status")
).outerjoin_from(models, active_models)
_FIRST_START, _NEW_RELEASE = "(first start)", "(new release)"
_MANAGED = sa.exists().where(
    audit_log.c.action.in_(("upload", "activate", "withdraw")),
    audit_log.c.actor.not_in((_FIRST_START, _NEW_RELEASE)),
)


class Entry(Record):
    """A stored model."""

    id: str
    name: str
    population: str
    training_data: str
    status: Literal["uploaded", "active", "retired", "withdrawn"] = Field(
        description="A retired model was once active, and can be pinned."
    )
    file: str = Field(description="The SHA-256 of the last file uploaded with this id.")
    served_file: str | None = Field(description="That of the last one activated.")
    uploaded_at: datetime.datetime
    uploaded_by: str


def entries(database: Database) -> list[Entry]:
    """List the models as they stood at one moment, newest first."""
    with database.reading() as connection:
        rows = connection.execute(_ENTRIES.order_by(models.c.uploaded_at.desc()))
        return [Entry(**row) for row in rows.mappings()]


def entry(database: Database, model_id: str) -> Entry:
    """Describe one model, or raise `NotFoundError`."""
    with database.reading() as connection:
        return _entry(connection, model_id)


def content(database: Database, digest: str) -> bytes:
    """Give a stored file, or raise `ModelFileError` if it is not what was uploaded."""
    with database.reading() as connection:
        return _content(connection, digest)


def add(database: Database, upload: bytes, model: JointModel, actor: str) -> Entry:
    """Store a vetted file. What is served does not change."""
    with database.writing() as connection:
        _add(connection, upload, model, actor)
        return _entry(connection, model.id)


def activate(database: Database, model_id: str, actor: str) -> Entry:
    """Make a model the one that answers for its population."""
    with database.writing() as connection:
        _activate(connection, _entry(connection, model_id), actor)
        return _entry(connection, model_id)


def withdraw(database: Database, model_id: str, actor: str) -> Entry:
    """Stop a model from answering, pinned or not, until it is uploaded and activated again."""
    with database.writing() as connection:
        found = _entry(connection, model_id)
        if found.status == "withdrawn":
            return found
        if found.status == "active":
            connection.execute(active_models.delete().where(active_models.c.model_id == model_id))
            if not connection.execute(active_models.select()).first():
                raise ConflictError("This is the only active model. Activate another first.")
        _change(connection, model_id, withdrawn=True, served_file=None)
        audit.record(connection, actor, "withdraw", model_id)
        return _entry(connection, model_id)


def seed(database: Database) -> None:
    """Activate this release's reference model, unless an admin has ever chosen among models.

    A file goes in only once, so replicas of two releases do not switch back and forth.
    """
    upload = REFERENCE_MODEL.read_bytes()
    stored = sa.exists().where(model_files.c.digest == hashlib.sha256(upload).hexdigest())
    settled = sa.select(stored | _MANAGED)
    with database.reading() as connection:  # An ordinary start does not wait for writers.
        if connection.scalar(settled):
            return
    with database.writing() as connection:
        if not connection.scalar(settled):
            actor = _NEW_RELEASE if connection.scalar(sa.select(models.c.id)) else _FIRST_START
            model = file.from_bytes(upload)
            _add(connection, upload, model, actor)
            _activate(connection, _entry(connection, model.id), actor)


def _entry(connection: sa.Connection, model_id: str) -> Entry:
    query = _ENTRIES.where(models.c.id == model_id)
    if re.fullmatch("[0-9a-f]+", model_id) and (row := connection.execute(query).first()):
        return Entry(**row._asdict())
    raise NotFoundError("No model has this id.")


def _content(connection: sa.Connection, digest: str) -> bytes:
    query = sa.select(model_files.c.content).where(model_files.c.digest == digest)
    stored: bytes = connection.execute(query).scalar() or b""
    if hashlib.sha256(stored).hexdigest() != digest:
        raise ModelFileError(f"The stored model file {digest} is damaged.")
    return stored


def _add(connection: sa.Connection, upload: bytes, model: JointModel, actor: str) -> None:
    digest, header = hashlib.sha256(upload).hexdigest(), model.header
    stored = sa.select(model_files.c.digest).where(model_files.c.digest == digest)
    if not connection.execute(stored).first():
        connection.execute(model_files.insert().values(digest=digest, content=upload))
    facts = {
        "name": header.name.replace("\0", ""),  # PostgreSQL's text cannot hold it.
        "population": header.population,
        "training_data": header.training_data,
        "file": digest,
        "withdrawn": False,
        "uploaded_at": now(),
        "uploaded_by": actor,
    }
    if not _change(connection, model.id, **facts):
        connection.execute(models.insert().values(id=model.id, **facts))
    audit.record(connection, actor, "upload", model.id, f"file {digest}")


def _activate(connection: sa.Connection, chosen: Entry, actor: str) -> None:
    if chosen.status == "withdrawn":
        raise ConflictError("This model was withdrawn. Upload it again to use it.")
    if chosen.status == "active" and chosen.served_file == chosen.file:
        return
    # A file that workers could not load would take them all out of service.
    file.from_bytes(_content(connection, chosen.file))
    seat = active_models.c.population == chosen.population
    before = connection.execute(sa.select(active_models.c.model_id).where(seat)).scalar()
    connection.execute(active_models.delete().where(seat))
    connection.execute(
        active_models.insert().values(population=chosen.population, model_id=chosen.id)
    )
    _change(connection, chosen.id, served_file=chosen.file)
    replaced = f", in place of {before}" if before not in (None, chosen.id) else ""
    audit.record(connection, actor, "activate", chosen.id, f"file {chosen.file}{replaced}")


def _change(connection: sa.Connection, model_id: str, **facts: object) -> bool:
    change = models.update().where(models.c.id == model_id).values(facts)
    return connection.execute(change).rowcount > 0
