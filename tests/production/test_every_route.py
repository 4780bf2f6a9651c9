"""The same guards stand in front of every route that gives a figure about a man."""

import json

import pytest
from fastapi.testclient import TestClient

from app import work
from app.operations.body_limit import MAX_BODY_BYTES
from app.service import create_app
from app.settings import Settings
from tests.ehr import records
from tests.support.deployment import PREDICTIONS, Deployment, bearer, make_token
from tests.support.forms import typed
from tests.support.load import metric
from tests.support.model_files import refit
from tests.support.requests import example

BODIES = {
    PREDICTIONS: example(),
    f"{PREDICTIONS}/batch": {"patients": [example()]},
    "/api/v1/regimes": example(),
    records.PREDICT: records.parameters(records.example(), as_of=records.AS_OF),
    records.SERVICE: records.hook(records.example()),
}
every_route = pytest.mark.parametrize("path", BODIES)


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    """A service that demands a token, on which the reference model has been replaced."""
    url = f"sqlite:///{tmp_path_factory.mktemp('guarded')}/database"
    app = create_app(Settings(database_url=url, require_client_token=True))
    headers = bearer(make_token(url, "ehr", "client")) | {"Content-Type": "application/json"}
    with TestClient(app, "http://127.0.0.1", headers=headers, client=("127.0.0.1", 1)) as client:
        deployment = Deployment(client, make_token(url))
        deployment.activate(deployment.upload(refit()))
        yield client


@every_route
def test_it_needs_the_token_can_be_pinned_is_not_stored_and_is_counted(guarded, reference, path):
    before = metric(guarded, "psacast_requests_total", route=path, status="200")
    for wrong in ("", "Bearer wrong"):
        assert guarded.post(path, content=b"{", headers={"Authorization": wrong}).status_code == 401
    response = guarded.post(path, json=BODIES[path], params={"model": reference.id})
    assert response.status_code == 200, response.text
    assert reference.id in response.text
    assert response.headers["Cache-Control"] == "no-store"
    assert metric(guarded, "psacast_requests_total", route=path, status="200") == before + 1


@every_route
def test_it_refuses_a_huge_or_hostile_body(guarded, path):
    assert guarded.post(path, content=bytes(MAX_BODY_BYTES + 1)).status_code == 413
    whole = json.dumps(BODIES[path])
    for value in ("NaN", "Infinity", "[" * 50_000 + "]" * 50_000):
        body = whole.replace('"value": ', f'"value": {value}, "was": ', 1)
        assert body != whole
        assert guarded.post(path, content=body).status_code in (400, 422)


@every_route
def test_it_goes_through_the_queue(guarded, reference, monkeypatch, path):
    for places in ("_places", "_batch_places"):
        monkeypatch.setattr(work, places, work.threading.Semaphore(0))
    response = guarded.post(path, json=BODIES[path], params={"model": reference.id})
    assert (response.status_code, response.headers["Retry-After"]) == (503, "1")


def test_the_calculator_stays_open(guarded):
    patient = TestClient(guarded.app)
    response = patient.post("/", data=typed())
    assert (response.status_code, response.headers["Cache-Control"]) == (200, "no-store")
    assert patient.post("/", data={"psa_value": "1" * MAX_BODY_BYTES}).status_code == 413
