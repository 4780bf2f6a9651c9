import subprocess
import sys

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from app.registry import audit, store, tables
from app.registry.database import Database, locate
from app.registry.errors import UnavailableError
from app.resources import MIGRATIONS
from models.errors import InputError

STARTER = """
import sys
import alembic.command
from app.registry import database, store
print(flush=True)
sys.stdin.read()
store.seed(database.Database(sys.argv[1]))
"""


@pytest.fixture
def opened(database):
    opened = Database(database.url)
    yield opened
    opened.engine.dispose()


def test_the_migrations_make_the_schema_that_the_code_expects(opened):
    assert ScriptDirectory(MIGRATIONS).get_current_head() == tables.REVISION
    with opened.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


def test_workers_that_start_at_once_migrate_and_seed_once(database, opened):
    command = [sys.executable, "-c", STARTER, database.url]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    workers = [subprocess.Popen(command, **pipes) for _ in range(3)]
    for worker in workers:
        worker.stdout.readline()
    for worker in workers:
        worker.stdin.close()
    assert [worker.wait(60) for worker in workers] == [0, 0, 0]
    assert [entry.action for entry in audit.entries(opened)] == ["activate", "upload"]


def test_files_and_the_audit_log_cannot_be_changed(opened):
    store.seed(opened)
    for statement in (
        tables.audit_log.delete(),
        tables.audit_log.update().values(actor="another"),
        tables.model_files.delete(),
        tables.model_files.update().values(content=b""),
    ):
        with pytest.raises(UnavailableError, match="append-only"), opened.writing() as connection:
            connection.execute(statement)


def test_a_database_from_a_newer_release_is_left_alone(opened, replica, caplog):
    with opened.writing() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    assert replica().get("/readyz").status_code == 503
    assert "upgrade psacast" in caplog.text
    assert store.entries(opened) == []


def test_a_database_is_named_without_its_password():
    assert "secret" not in Database("postgresql://a:secret@b/c?password=secret").name


def test_the_default_is_a_file_in_the_users_data_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    assert locate(None).database.startswith(str(tmp_path))


@pytest.mark.parametrize(
    "url",
    [
        *("secret", "mysql://a:secret@b/c", "sqlite://", "sqlite:///:memory:"),
        *("postgresql://a:my@secret@b/c", "postgresql://a:my@secret/1@b/c"),
    ],
)
def test_an_unusable_address_is_refused_without_repeating_it(url):
    with pytest.raises(InputError, match="PSACAST_DATABASE_URL") as refusal:
        locate(url)
    assert "secret" not in str(refusal.value)
