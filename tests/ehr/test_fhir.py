import copy

import pytest
from fastapi.testclient import TestClient
from fhir.resources.R4B.bundle import Bundle
from hypothesis import given, settings
from hypothesis import strategies as st

from app import work
from app.ehr.fhir import routes
from app.service import create_app
from app.settings import Settings
from tests.ehr.records import (
    AS_OF,
    PREDICT,
    SERVICE,
    ask,
    cards,
    causes,
    example,
    hook,
    parameters,
    percent,
    recent,
    valid,
)
from tests.service.test_calculator import typed
from tests.support import model_files, requests
from tests.support.deployment import bearer, make_token


def test_form_json_fhir_and_card_give_the_same_number(local):
    request = recent(requests.example(fractions=37, age=69))
    risk = local.post("/api/v1/predictions", json=request).json()["recurrence"]
    page = local.post("/", data=recent(typed(fractions="37")))
    assert f'data-probability="{risk["probability"]}"' in page.text
    assessment = valid(local.post(PREDICT, json=recent(example())))
    assert percent(assessment) == pytest.approx(100 * risk["probability"], abs=1e-9)
    assert assessment["prediction"][0]["whenPeriod"]["end"] == risk["curve"][-1]["date"]
    [card] = cards(local, hook(example()))
    assert card["extension"]["example.psacast.risk"]["probability"] == risk["probability"]
    assert f"about {100 * risk['probability']:.0f} of 100" in card["summary"]


def test_only_a_clinical_model_gives_a_result_that_looks_clinical(local, tmp_path):
    simulated = ask(local, example())
    assert simulated["status"] == "preliminary"
    assert simulated["meta"]["security"][0]["code"] == "HTEST"
    assert simulated["prediction"][0]["rationale"].startswith("SIMULATED")
    assert cards(local, hook(example()))[0]["summary"].startswith("SIMULATED")

    training = local.get("/api/v1/models/active").json()["training"] | {"marked_simulated": False}
    path = tmp_path / "declared-clinical.safetensors"
    path.write_bytes(model_files.refit(training_data="clinical", training=training))
    app = create_app(Settings(model=path))
    with TestClient(app, "http://localhost", client=("::1", 1)) as client:
        clinical = ask(client, example())
        assert (clinical["status"], clinical.get("meta")) == ("final", None)
        assert cards(client, hook(example()))[0]["summary"].startswith("3-year risk")


def test_the_server_describes_itself(client):
    statement = valid(client.get("/fhir/metadata"))
    definition = valid(client.get("/fhir/OperationDefinition/RiskAssessment-predict"))
    [operation] = statement["rest"][0]["resource"][0]["operation"]
    assert operation == {"name": definition["code"], "definition": definition["url"]}
    assert all(("type" in one) != ("part" in one) for one in definition["parameter"])


def test_every_failure_is_an_operation_outcome(client, monkeypatch):
    def post(content, kind="application/fhir+json", url=PREDICT):
        return client.post(url, content=content, headers={"Content-Type": kind})

    failures = [
        (400, post(b"{")),
        (400, post(b"[" * 9000)),
        (400, post(b'{"resourceType": "Patient"}')),
        (400, post(b"{}", url=PREDICT + "?salvage_adt=true")),
        (404, client.get("/fhir/Patient/1")),
        (405, client.get(PREDICT)),
        (406, client.get("/fhir/metadata", headers={"Accept": "application/fhir+xml"})),
        (413, post(b" " * 30_000_000)),
        (415, post(b"<Bundle/>", "application/fhir+xml")),
        (422, post(b"{}", url=PREDICT + "?model=none")),
    ]
    monkeypatch.setattr(routes, "decode", lambda _: 1 / 0)
    failures.append((500, post(b"{}")))
    monkeypatch.setattr(work, "LONGEST_WAIT_SECONDS", -1)
    failures.append((503, post(b"{}")))
    for status, response in failures:
        assert response.status_code == status
        assert causes(valid(response))
    assert failures[-1][1].headers["Retry-After"]


def test_the_token_setting_applies(tmp_path):
    url = f"sqlite:///{tmp_path}/db"
    app = create_app(Settings(database_url=url, require_client_token=True))
    with TestClient(app, "http://localhost", client=("127.0.0.1", 1)) as client:
        refused = client.post(PREDICT, json=example())
        assert (refused.status_code, valid(refused)["issue"][0]["code"]) == (401, "login")
        assert refused.headers["WWW-Authenticate"] == "Bearer"
        assert client.post(SERVICE, json=hook(example())).status_code == 401
        assert client.get("/fhir/metadata").status_code == 200
        client.headers.update(bearer(make_token(url, "ehr", "client")))
        assert percent(ask(client, example()))
        assert cards(client, hook(example()))


def _places(node):
    for key, child in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(child, dict | list):
            yield from _places(child)


ODD = [None, "", " ", [], {}, [{}], 0, -1, 1e308, 10**400, True, "9999-12-31", "1000", "#", "<b>"]


@settings(max_examples=250)
@given(st.sampled_from(["us", "german"]), st.randoms(use_true_random=False), st.sampled_from(ODD))
def test_a_damaged_record_never_breaks_the_server(client, name, random, odd):
    body = parameters(example(name), as_of=AS_OF)
    node, key = random.choice(list(_places(body)))
    node[key] = copy.deepcopy(odd)
    response = client.post(PREDICT, json=body)
    assert response.status_code in (200, 400, 422)
    valid(response)


@pytest.mark.parametrize("name", ["us", "german"])
def test_the_example_bundles_are_valid_fhir(name):
    assert Bundle.model_validate(example(name)).entry
