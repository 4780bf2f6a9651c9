import json
import socket
import time
import uuid

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from fastapi.testclient import TestClient
from markdown_it import MarkdownIt

from app.ehr.settings import EhrSettings
from app.service import create_app
from models.errors import InputError
from tests.ehr.records import (
    SERVICE,
    bundle,
    cards,
    drug,
    example,
    hook,
    nothing_empty,
    psa,
    record,
)
from tests.support.deployment import bearer

ISSUER, BASE, ORIGIN = "https://ehr.example", "https://cds.example/psa", "https://app.example"
KEYS = {
    "ES384": ec.generate_private_key(ec.SECP384R1()),
    "RS384": rsa.generate_private_key(65537, 2048),
}
DAY = "2024-01-09"


def test_discovery(local):
    [service] = local.get("/cds-services").json()["services"]
    nothing_empty(service)
    assert (service["hook"], f"/cds-services/{service['id']}") == ("patient-view", SERVICE)
    assert all("{{context.patientId}}" in query for query in service["prefetch"].values())


@pytest.mark.parametrize("name", ["us", "german"])
def test_an_eligible_man_gets_one_card_and_no_call_is_made(local, name):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = f"http://127.0.0.1:{listener.getsockname()[1]}"
        [card] = cards(local, hook(example(name)) | {"fhirServer": server})
        assert local.post(SERVICE, json=hook(example(), psa=...) | {"fhirServer": server}).is_error
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert card["indicator"] == "info"
    for words in ("simulated data", "No hormone therapy has been given since", "95% interval"):
        assert words in card["detail"]


@pytest.mark.parametrize(
    ("document", "indicator", "words"),
    [
        (record(psa(DAY, 90)), "warning", "PSA is rising beyond the model"),
        (record(psa(DAY, 90), without=["gleason"]), "warning", "above nadir"),
        (record(psa(DAY, 9), drug("Lupron", "2023-01-01")), "warning", "hormone therapy"),
        (record(psa(DAY, 1.7, status="preliminary")), "warning", "in doubt"),
        (record(psa(DAY, 9), course={"status": "stopped"}), "warning", "above nadir"),
        (record(without=["gleason"]), "info", "data are missing"),
        (record(course={"code": {"text": "Brachytherapy"}}), "info", "brachytherapy"),
    ],
)
def test_an_irradiated_man_with_no_score_is_told_why(local, document, indicator, words):
    [card] = cards(local, hook(document))
    assert card["indicator"] == indicator
    assert words in card["summary"]
    assert "does not mean low risk" in card["detail"]
    assert "extension" not in card


def test_anyone_else_gets_no_card(local):
    lung = {"reasonReference": [], "bodySite": [{"text": "Lung"}]}
    for document in record(without=["course"]), record(course=lung):
        assert cards(local, hook(document)) == []
        assert cards(local, hook(document, psa=...)) == []
    assert cards(local, hook(record(**{"us-1": {"deceasedBoolean": True}}))) == []


@pytest.mark.parametrize("key", ["patient", "procedures", "psa", "medicationRequests"])
@pytest.mark.parametrize(
    "value", [..., {"resourceType": "OperationOutcome"}, bundle([], link=[{"relation": "next"}])]
)
def test_missing_or_paged_prefetch_is_412(local, key, value):
    response = local.post(SERVICE, json=hook(example(), **{key: value}))
    assert response.status_code == 412
    assert f"prefetch.{key}" in response.text


def test_unseen_medications_are_named_and_another_patient_is_refused(local):
    [card] = cards(local, hook(example(), medicationAdministrations=...))
    assert "did not send medicationAdministrations" in card["detail"]
    for change in {"context": {"patientId": "2"}}, {"hook": "order-sign"}:
        assert local.post(SERVICE, json=hook(example()) | change).status_code == 400


def test_text_from_the_record_stays_text(local):
    odd = psa(DAY, valueQuantity=None, valueString="![x](//a.example) <img src=x> *y*")
    html = MarkdownIt().render(cards(local, hook(record(odd)))[0]["detail"])
    assert "![x](//a.example) &lt;img src=x&gt; *y*" in html


def test_feedback_is_acknowledged_and_not_logged(local, caplog):
    caplog.set_level("DEBUG")
    verdict = {
        "card": str(uuid.uuid4()),
        "outcome": "overridden",
        "overrideReason": {"userComment": "private words"},
        "outcomeTimestamp": "2024-01-10T10:00:00Z",
    }
    assert local.post(f"{SERVICE}/feedback", json={"feedback": [verdict]}).status_code == 200
    bad = local.post(f"{SERVICE}/feedback", json={"feedback": [verdict | {"outcome": "private"}]})
    assert bad.status_code == 400
    assert "private" not in bad.text + caplog.text


def test_with_no_issuers_only_loopback_is_answered(local):
    for header in ("Forwarded", "X-Forwarded-For", "X-Forwarded-Proto", "X-Real-IP", "Via"):
        assert local.get("/cds-services", headers={header: "127.0.0.1"}).status_code == 403
    assert local.get("/cds-services", headers={"Host": "cds.example"}).status_code == 403
    remote = TestClient(local.app, "http://127.0.0.1", client=("192.0.2.1", 1))
    assert remote.post(SERVICE, json=hook(example())).status_code == 403


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    path = tmp_path_factory.mktemp("keys") / "issuers.json"
    keys = [
        jwt.get_algorithm_by_name(name).to_jwk(key.public_key(), as_dict=True) | {"kid": name}
        for name, key in KEYS.items()
    ]
    path.write_text(json.dumps({ISSUER: {"keys": keys}}))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PSACAST_CDS_ISSUERS", str(path))
        patch.setenv("PSACAST_CDS_BASE_URL", BASE)
        patch.setenv("PSACAST_CORS_ORIGINS", f"{ORIGIN}, https://other.example")
        patch.setenv("PSACAST_REQUIRE_CLIENT_TOKEN", "true")
        app = create_app()
    with TestClient(app) as client:
        yield client


def signed(algorithm="ES384", key=..., kid=None, life=300, **changes):
    now = int(time.time())
    claims = {"iss": ISSUER, "aud": BASE + SERVICE, "iat": now, "exp": now + life}
    claims = {k: v for k, v in (claims | {"jti": str(uuid.uuid4())} | changes).items() if v}
    key = KEYS[algorithm] if key is ... else key
    return bearer(jwt.encode(claims, key, algorithm, {"kid": kid or algorithm}))


@pytest.mark.parametrize("algorithm", KEYS)
def test_a_trusted_jwt_is_accepted_once(guarded, algorithm):
    headers = signed(algorithm)
    assert guarded.post(SERVICE, json=hook(example()), headers=headers).json()["cards"]
    assert guarded.post(SERVICE, json=hook(example()), headers=headers).status_code == 401


def test_any_other_jwt_is_refused(guarded):
    for headers in (
        {},
        bearer("nonsense"),
        signed(iss="https://stranger.example"),
        signed(aud=f"{BASE}/cds-services"),
        signed(life=-300),
        signed(life=90_000),
        signed(jti=None),
        signed(exp=None),
        signed(key=ec.generate_private_key(ec.SECP384R1())),
        signed("none", None, "ES384"),
        signed("HS384", "s" * 48, "RS384"),
        signed("RS256", KEYS["RS384"], "RS384"),
    ):
        assert guarded.post(SERVICE, json=hook(example()), headers=headers).status_code == 401


def test_issuers_need_a_base_url(monkeypatch):
    monkeypatch.setenv("PSACAST_CDS_ISSUERS", "issuers.json")
    with pytest.raises(InputError, match="PSACAST_CDS_BASE_URL"):
        EhrSettings.read()


def test_cors_is_for_the_configured_origins_and_these_routes_only(guarded, local):
    def allowed(client, path, origin):
        headers = {"Origin": origin, "Access-Control-Request-Method": "POST"}
        return client.options(path, headers=headers).headers.get("Access-Control-Allow-Origin")

    assert allowed(guarded, SERVICE, ORIGIN) == ORIGIN
    assert allowed(guarded, SERVICE, "https://stranger.example") is None
    assert allowed(guarded, "/api/v1/admin/models", ORIGIN) is None
    assert allowed(local, SERVICE, ORIGIN) is None
