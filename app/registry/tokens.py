"""Named tokens. Each is 256 random bits, so a plain hash is safe to store and quick to check."""

import datetime
import hashlib
import re
import secrets
from typing import Literal

import sqlalchemy as sa

from app.registry import audit
from app.registry.database import Database
from app.registry.errors import ConflictError, NotFoundError
from app.registry.tables import now, tokens
from models.errors import InputError
from models.record import Record

Role = Literal["admin", "client"]
IN_FORCE = tokens.c.revoked_at.is_(None)
_NAME = re.compile(r"\w[\w .@'-]{0,63}")


class Token(Record):
    """What is kept of a token."""

    digest: str
    name: str
    role: Role
    created_at: datetime.datetime
    revoked_at: datetime.datetime | None


def digest(secret: str) -> str:
    """Hash a secret for storing or looking up."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def create(database: Database, name: str, role: Role, actor: str) -> str:
    """Make a token and give its secret, which cannot be had again."""
    if not _NAME.fullmatch(name):
        raise InputError("A token's name has 1 to 64 letters, digits, spaces or any of . @ ' - _")
    secret = f"psacast_{secrets.token_urlsafe(32)}"
    with database.writing() as connection:
        if connection.execute(tokens.select().where(tokens.c.name == name, IN_FORCE)).first():
            raise ConflictError(f"A token named {name} exists. Revoke it, or choose another name.")
        connection.execute(
            tokens.insert().values(digest=digest(secret), name=name, role=role, created_at=now())
        )
        audit.record(connection, actor, "create_token", name, role)
    return secret


def revoke(database: Database, name: str, actor: str) -> None:
    """End a token, and with it every admin session that it opened."""
    with database.writing() as connection:
        change = tokens.update().where(tokens.c.name == name, IN_FORCE).values(revoked_at=now())
        if not connection.execute(change).rowcount:
            raise NotFoundError(f"No token in force is named {name}.")
        audit.record(connection, actor, "revoke_token", name)


def every(database: Database) -> list[Token]:
    """List the tokens, revoked ones too, oldest first."""
    return _where(database, sa.true())


def in_force(database: Database) -> list[Token]:
    """List the tokens that have not been revoked."""
    return _where(database, IN_FORCE)


def find(database: Database, secret: str) -> Token | None:
    """Give the token in force that has this secret."""
    return next(iter(_where(database, IN_FORCE & (tokens.c.digest == digest(secret)))), None)


def _where(database: Database, condition: sa.ColumnElement[bool]) -> list[Token]:
    query = tokens.select().where(condition).order_by(tokens.c.created_at)
    with database.reading() as connection:
        return [Token(**row) for row in connection.execute(query).mappings()]
