import pytest
from fastapi.testclient import TestClient


@pytest.fixture(scope="session")
def local(client):
    """The service as a caller on the same machine sees it."""
    return TestClient(client.app, "http://127.0.0.1", client=("127.0.0.1", 50000))
