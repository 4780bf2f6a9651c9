"""Admin sessions and failed logins. Both are in the database, so every replica agrees on them."""

import datetime
import secrets

import sqlalchemy as sa

from app.registry import audit
from app.registry.database import Database
from app.registry.tables import failed_logins, now, sessions, tokens
from app.registry.tokens import IN_FORCE, Token, digest

LIFETIME = datetime.timedelta(hours=2)
MOST_FAILURES = 10
FAILURE_WINDOW = datetime.timedelta(minutes=5)


def start(database: Database, token: Token) -> str:
    """Open a session and give the secret for its cookie."""
    secret = secrets.token_urlsafe(32)
    row = {"digest": digest(secret), "token": token.digest, "expires_at": now() + LIFETIME}
    with database.writing() as connection:
        connection.execute(sessions.delete().where(sessions.c.expires_at <= now()))
        connection.execute(sessions.insert().values(row))
        audit.record(connection, token.name, "log_in", token.name)
    return secret


def holder(database: Database, secret: str) -> str | None:
    """Name the token behind a session, unless the session or the token has ended."""
    query = (
        sa.select(tokens.c.name)
        .join(sessions)
        .where(sessions.c.digest == digest(secret), sessions.c.expires_at > now(), IN_FORCE)
    )
    with database.reading() as connection:
        return connection.execute(query).scalar()


def end(database: Database, secret: str) -> None:
    """Close a session, so that a copy of its cookie is worthless."""
    with database.writing() as connection:
        connection.execute(sessions.delete().where(sessions.c.digest == digest(secret)))


def locked_out(database: Database, source: str) -> bool:
    """Tell whether a source has used up its failures."""
    query = sa.select(sa.func.count()).where(
        failed_logins.c.source == digest(source), failed_logins.c.at > now() - FAILURE_WINDOW
    )
    with database.reading() as connection:
        return connection.execute(query).scalar_one() >= MOST_FAILURES


def count_failure(database: Database, source: str) -> None:
    """Count a wrong token against a source."""
    with database.writing() as connection:
        old = failed_logins.c.at <= now() - FAILURE_WINDOW
        connection.execute(failed_logins.delete().where(old))
        connection.execute(failed_logins.insert().values(source=digest(source), at=now()))
