import psycopg
import pytest
from fastapi.testclient import TestClient

from app.prediction.served import ServedModel
from app.registry.comparison import compare
from app.resources import REFERENCE_MODEL
from app.service import create_app
from app.settings import Settings
from models.joint import file
from models.validation.summary import ValidationSummary
from tests.support.databases import PostgresDatabase
from tests.support.deployment import PREDICTIONS, Deployment, bearer, code, make_token
from tests.support.model_files import altered, id_of, refit, with_dose
from tests.support.requests import example
from tests.support.running import eventually


def test_upload_activate_pin_switch_back_and_withdraw(deployment, reference):
    before = deployment.predict().json()
    new = deployment.upload(refit())
    assert deployment.statuses() == {reference.id: "active", new: "uploaded"}
    assert deployment.predict().json() == before
    assert code(deployment.predict(pin=new)) == (422, "model_not_available")
    assert deployment.client.get(f"/api/v1/models/{new}").status_code == 404

    deployment.activate(new)
    after = deployment.predict()
    assert after.json()["model"]["id"] == after.headers["X-Psacast-Models"] == new
    assert after.json()["recurrence"]["probability"] > before["recurrence"]["probability"]
    assert deployment.predict(pin=reference.id).json() == before
    assert deployment.client.get(f"/api/v1/models/{reference.id}").json()["id"] == reference.id
    assert code(deployment.post(f"/models/{new}/withdraw")) == (409, "conflict")

    deployment.activate(reference.id)
    assert deployment.predict().json() == before
    assert deployment.predict(pin=new).json() == after.json()
    assert deployment.post(f"/models/{new}/withdraw").json()["status"] == "withdrawn"
    assert code(deployment.predict(pin=new)) == (422, "model_not_available")
    assert code(deployment.post(f"/models/{new}/activate")) == (409, "conflict")
    assert deployment.audit() == [
        ("(first start)", "upload", reference.id),
        ("(first start)", "activate", reference.id),
        ("test", "create_token", "alex"),
        ("alex", "upload", new),
        ("alex", "activate", new),
        ("alex", "activate", reference.id),
        ("alex", "withdraw", new),
    ]

    deployment.upload(deployment.get(f"/models/{new}/file").content)
    assert deployment.statuses()[new] == "uploaded"
    assert code(deployment.predict(pin=new)) == (422, "model_not_available")
    for unknown in ("0123456789abcdef", "%00"):
        assert code(deployment.post(f"/models/{unknown}/activate")) == (404, "not_found")


def test_a_new_card_keeps_the_id_and_waits_to_be_activated(deployment):
    first = deployment.activate(deployment.upload(refit(name="First")))
    assert deployment.upload(refit(name="Second\0")) == first
    assert deployment.predict().json()["model"]["name"] == "First"
    deployment.activate(first)
    assert deployment.predict().json()["model"]["name"] == "Second\0"
    activated, uploaded = deployment.get("/audit").json()["entries"][:2]
    assert activated["detail"] == uploaded["detail"]


def test_each_population_has_its_own_model(deployment, reference):
    adt = deployment.activate(deployment.upload(refit(population="radiotherapy_with_adt")))
    batch = {"patients": [example(), example(initial_adt=True)]}
    results = deployment.client.post(f"{PREDICTIONS}/batch", json=batch).json()["results"]
    assert [result["model"]["id"] for result in results] == [reference.id, adt]
    assert code(deployment.predict(pin=adt)) == (422, "other_population")
    deployment.post(f"/models/{adt}/withdraw")
    assert code(deployment.predict(initial_adt=True)) == (422, "initial_adt")


def test_another_replica_follows_and_can_pin_at_once(deployment, replica):
    other = Deployment(replica(), deployment.token)
    first = deployment.activate(deployment.upload(refit(0.1)))
    assert other.predict(pin=first).json()["model"]["id"] == first
    second = deployment.activate(deployment.upload(refit(0.2)))
    eventually(lambda: other.answering() == second)
    assert Deployment(replica(), None).answering() == second


def test_the_comparison_shows_the_risks_and_what_callers_would_notice(deployment, reference):
    new = deployment.upload(with_dose())
    comparison = deployment.get(f"/models/{new}").json()
    assert (comparison["active"]["id"], comparison["candidate"]["id"]) == (reference.id, new)
    assert len(comparison["panel"]) == 9
    assert all(row["candidate"] > row["active"] for row in comparison["panel"])
    changes = {change["code"]: change["message"] for change in comparison["changes"]}
    assert changes.keys() == {"new_input", "missing_result"}
    assert "dose_gy" in changes["new_input"]
    assert "lacks regimes" in changes["missing_result"]
    assert "which the active model has" in changes["missing_result"]
    assert deployment.get(f"/models/{reference.id}").json()["changes"] == []


def test_the_comparison_names_lost_results_ranges_and_validations(served):
    def changes(header, active=served):
        found = compare(ServedModel(file.from_bytes(altered(header))), active).changes
        return "\n".join(change.message for change in found)

    assert "dying of something else first, which the active" in changes({"mortality": None})
    narrow = changes({"training": {"baseline_psa": {"low": 4, "high": 15}, "highest_psa": 6}})
    assert "before treatment is 4 to 15 ng/mL" in narrow
    assert "PSA since is 0 to 6 ng/mL" in narrow
    validated = ServedModel(file.from_bytes(altered()))
    summary = ValidationSummary.model_construct(cohort_name="Our clinic")
    validated.header = validated.header.model_copy(update={"validations": (summary,)})
    assert "lacks the validation on Our clinic" in changes({}, validated)


def test_a_new_release_brings_its_reference_model_until_an_admin_takes_over(
    deployment, replica, reference, monkeypatch, tmp_path
):
    def release(content, **settings):
        monkeypatch.setattr("app.registry.store.REFERENCE_MODEL", tmp_path / "bundled")
        (tmp_path / "bundled").write_bytes(content)
        return Deployment(replica(**settings), None).answering()

    before, second = deployment.predict().json(), id_of(refit(0.1))
    assert release(refit(0.1), seed_reference_model=False) == reference.id
    assert release(refit(0.1)) == second
    assert deployment.audit()[-1] == ("(new release)", "activate", second)
    assert deployment.predict(pin=reference.id).json() == before
    assert release(REFERENCE_MODEL.read_bytes()) == second
    deployment.activate(reference.id)
    assert release(refit(0.2)) == reference.id
    assert deployment.statuses() == {reference.id: "active", second: "retired"}


def test_a_model_file_in_the_settings_is_the_only_one_served(
    deployment, database, replica, reference, tmp_path
):
    stored = deployment.activate(deployment.upload(refit(0.1)))
    (tmp_path / "model").write_bytes(refit(0.2))
    fixed = Deployment(replica(model=tmp_path / "model"), deployment.token)
    assert code(fixed.post(f"/models/{reference.id}/activate")) == (409, "conflict")
    assert code(fixed.predict(pin=stored)) == (422, "model_not_available")
    assert fixed.answering() == id_of(refit(0.2))
    assert deployment.statuses() == {reference.id: "retired", stored: "active"}
    with database.away():
        assert replica(model=tmp_path / "model").get("/readyz").json()["database"] == "down"


def test_without_the_reference_model_it_waits_for_an_upload(database, replica):
    deployment = Deployment(replica(seed_reference_model=False), make_token(database.url))
    assert code(deployment.predict()) == (503, "service_unavailable")
    new = deployment.activate(deployment.upload(refit()))
    assert deployment.client.get("/readyz").json()["models"] == {"radiotherapy_alone": new}


def test_a_worker_that_cannot_load_the_active_model_is_not_ready(deployment, replica, reference):
    new = deployment.upload(refit())
    live = deployment.client.app.state.live
    with live.database.writing() as connection:
        for statement in (
            "INSERT INTO model_files VALUES ('damaged', '')",
            f"UPDATE models SET file = 'damaged' WHERE id = '{new}'",
        ):
            connection.exec_driver_sql(statement)
    assert code(deployment.post(f"/models/{new}/activate")) == (409, "conflict")
    with live.database.writing() as connection:
        connection.exec_driver_sql(f"UPDATE models SET served_file = file WHERE id = '{new}'")
        connection.exec_driver_sql(f"UPDATE active_models SET model_id = '{new}'")
    live.refresh()

    for client in (deployment.client, replica()):
        assert client.get("/healthz").status_code == 200
        assert client.get("/readyz").status_code == client.get("/").status_code == 503
        assert code(Deployment(client, None).predict()) == (503, "service_unavailable")
    assert deployment.get(f"/models/{reference.id}").json()["active"] is None
    deployment.activate(reference.id)
    assert deployment.answering() == reference.id


@pytest.mark.parametrize("require_client_token", [False, True])
def test_predictions_outlast_the_database_and_admin_recovers(
    database, replica, reference, require_client_token
):
    token = make_token(database.url)
    deployment = Deployment(replica(require_client_token=require_client_token), token)
    deployment.client.headers["Authorization"] = f"Bearer {token}"
    new = deployment.activate(deployment.upload(refit()))
    before = deployment.predict().json()
    with database.away():
        deployment.client.app.state.live.refresh()
        assert deployment.client.get("/readyz").json()["database"] == "down"
        assert deployment.predict().json() == before
        assert code(deployment.get("/models")) == (503, "service_unavailable")
        page = deployment.client.get("/admin", headers={"Accept": "text/html"})
        assert (page.status_code, "<h1>" in page.text) == (503, True)
        late = replica()
        assert late.get("/readyz").status_code == 503
    assert deployment.statuses()[new] == "active"
    eventually(lambda: late.get("/readyz").is_success)
    assert Deployment(late, None).answering() == new
    deployment.activate(reference.id)
    assert deployment.answering() == reference.id


def test_a_database_that_hangs_holds_up_no_prediction(postgres, monkeypatch):
    monkeypatch.setattr("app.registry.live._STALLED_SECONDS", 0.1)
    url = PostgresDatabase(postgres).url
    settings = Settings(database_url=url, require_client_token=True)
    headers = bearer(make_token(url))
    with TestClient(create_app(settings), headers=headers) as client:
        with psycopg.connect(url) as holder:
            holder.execute("LOCK tokens")
            eventually(lambda: client.get("/readyz").json()["database"] == "down")
            assert client.post(PREDICTIONS, json=example()).status_code == 200
            assert client.post(PREDICTIONS, json=example(), headers=bearer("x")).status_code == 401
        eventually(lambda: client.get("/readyz").json()["database"] == "up")


def test_the_comparison_warns_of_a_model_fitted_to_psa_failures(served):
    doubtful = file.from_bytes(altered({"training": {"recurrences_on_phoenix_dates": True}}))
    assert "fitted_to_psa_failure" in [
        c.code for c in compare(ServedModel(doubtful), served).changes
    ]
    assert compare(served, ServedModel(doubtful)).changes == []
