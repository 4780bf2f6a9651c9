"""Every release must open these fixtures. Never make them again: add new ones beside them.

Both hold 200 draws of a fit to simulated data. The file has regime results; the database's model
does not.
"""

import shutil

import pytest
import sqlalchemy as sa
from alembic import command, config

from app.registry.database import Database
from app.resources import MIGRATIONS
from tests.support.databases import SqliteDatabase
from tests.support.deployment import Deployment
from tests.support.running import ROOT

FILE = ROOT / "tests/fixtures/format-1.safetensors"
DATABASE = ROOT / "tests/fixtures/format-1.sqlite3"
FILE_ID, STORED_ID, RISK = "06fd55152744a0d0", "81d1c7f56313bf8d", 0.209


def restore(database, folder):
    """Put the fixture in place. PostgreSQL gets the first schema and the same rows."""
    if isinstance(database, SqliteDatabase):
        database.file.parent.mkdir()
        shutil.copy(DATABASE, database.file)
        return
    source = sa.create_engine(f"sqlite:///{shutil.copy(DATABASE, folder)}", poolclass=sa.NullPool)
    schema, target = sa.MetaData(), Database(database.url).engine
    schema.reflect(source)
    with source.connect() as old, target.begin() as new:
        setup = config.Config(attributes={"connection": new})
        setup.set_main_option("script_location", str(MIGRATIONS))
        command.upgrade(setup, "0001")
        for table in schema.sorted_tables:
            columns = [column for column in table.c if column is not table.autoincrement_column]
            rows = old.execute(sa.select(*columns)).mappings().all()
            if rows and table.name != "alembic_version":
                new.execute(table.insert(), [dict(row) for row in rows])
    target.dispose()


def test_the_first_database_and_model_file_still_serve(database, replica, tmp_path):
    restore(database, tmp_path)
    deployment = Deployment(replica(), "psacast_fixture")
    assert deployment.statuses() == {STORED_ID: "active"}
    assert deployment.audit()[-1] == ("fixture", "activate", STORED_ID)
    assert deployment.activate(deployment.upload(FILE.read_bytes())) == FILE_ID
    for model_id in (STORED_ID, FILE_ID):
        answer = deployment.predict(pin=model_id).json()
        assert answer["model"]["id"] == model_id
        assert answer["recurrence"]["probability"] == pytest.approx(RISK, abs=0.02)
    assert deployment.client.get("/api/v1/regimes").status_code == 200
