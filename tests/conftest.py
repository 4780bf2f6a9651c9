import os
from contextlib import ExitStack

import pytest
from fastapi.testclient import TestClient
from hypothesis import settings

from app.prediction.served import ServedModel
from app.reading.model import read_model
from app.service import create_app
from app.settings import Settings
from tests.support import databases
from tests.support.deployment import Deployment, make_token
from tests.support.running import psacast

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _away_from_real_data(tmp_path_factory):
    """Keep every test, and every command that one runs, off the user's settings and database."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("PSACAST_") and not name.startswith("PSACAST_TEST_"):
                patch.delenv(name)
        folder = tmp_path_factory.mktemp("data")
        patch.setenv("PSACAST_DATABASE_URL", f"sqlite:///{folder}/psacast.sqlite3")
        yield


@pytest.fixture(scope="session")
def reference():
    return read_model()


@pytest.fixture(scope="session")
def served(reference):
    return ServedModel(reference)


@pytest.fixture(scope="session")
def client():
    with TestClient(create_app()) as client:
        yield client


@pytest.fixture(scope="session")
def cohort_folder(tmp_path_factory):
    """A simulated cohort of 300 men. Tests must not change it."""
    folder = tmp_path_factory.mktemp("cohort")
    psacast("simulate", folder, "--patients", 300, "--seed", 3)
    return folder


@pytest.fixture(scope="session")
def postgres():
    with databases.postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    """An empty database of each kind."""
    if request.param == "sqlite":
        return databases.SqliteDatabase(tmp_path)
    return databases.PostgresDatabase(request.getfixturevalue("postgres"))


@pytest.fixture
def replica(database):
    """Starts a service on the database, in this process, and gives its client."""
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(
            TestClient(create_app(Settings(database_url=database.url, **settings)))
        )


@pytest.fixture
def deployment(database, replica):
    """A service on a database of its own, with an admin named alex."""
    return Deployment(replica(), make_token(database.url))
