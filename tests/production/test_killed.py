"""The server dies in the middle of a change."""

import http.client
import sqlite3
from contextlib import closing, contextmanager

import psycopg
import pytest

from tests.support.databases import SqliteDatabase
from tests.support.deployment import ADMIN, Deployment, bearer, deployed
from tests.support.model_files import refit
from tests.support.running import eventually


@contextmanager
def stalling(database):
    """Let a change write its rows but not commit. Yields a test of whether one has got that far."""
    if isinstance(database, SqliteDatabase):
        with closing(sqlite3.connect(database.file)) as reader:
            reader.execute("BEGIN")
            reader.execute("SELECT * FROM audit_log").fetchall()
            yield database.file.with_name(f"{database.file.name}-journal").exists
    else:
        with psycopg.connect(database.url) as holder:
            holder.execute("LOCK audit_log")  # A change writes its audit entry last.
            waiting = (
                "SELECT 1 FROM pg_locks WHERE NOT granted AND relation = 'audit_log'::regclass"
            )
            yield lambda: holder.execute(waiting).fetchone()


def begin(deployment, path, body=b"", length=None):
    """Send a request, or the start of one, without waiting for the answer."""
    connection = http.client.HTTPConnection("127.0.0.1", deployment.client.base_url.port, 30)
    headers = bearer(deployment.token) | {"Content-Length": str(length or len(body))}
    connection.request("POST", ADMIN + path, body, headers)
    return connection


@pytest.mark.parametrize("change", ["upload", "activate"])
def test_nothing_is_half_done(database, replica, reference, change):
    with deployed(database.url) as (process, doomed):
        new = doomed.upload(refit())
        before = doomed.statuses(), doomed.audit()
        half_sent = begin(doomed, "/models", refit(0.5)[:50_000], len(refit(0.5)))
        request = ("/models", refit(0.6)) if change == "upload" else (f"/models/{new}/activate",)
        with stalling(database) as is_stalled, closing(begin(doomed, *request)), closing(half_sent):
            eventually(is_stalled)
            process.kill()
            process.wait()

    restarted = Deployment(replica(), doomed.token)
    assert (restarted.statuses(), restarted.audit()) == before
    with restarted.client.app.state.live.database.reading() as connection:
        assert connection.exec_driver_sql("SELECT count(*) FROM model_files").scalar() == 2
    assert restarted.answering() == reference.id
    assert restarted.post(*request).is_success
