import pytest
from fastapi.testclient import TestClient
from hypothesis import settings

from app.prediction.served import ServedModel
from app.reading.model import read_model
from app.service import create_app
from tests.support.running import psacast

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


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
