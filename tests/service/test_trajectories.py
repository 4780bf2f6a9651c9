"""Every trajectory serves every interface, and `initial_adt` chooses the model."""

from dataclasses import replace

import pytest

from app.prediction.cohort import Scorer
from app.prediction.predict import admit, predict
from app.prediction.request import parse_request
from app.prediction.served import ServedModel
from app.reading.cohort import read_cohort
from app.registry.comparison import compare
from models.errors import InputError
from models.joint import file
from models.simulation.departures import simulate_scenario
from tests.service.test_sections import SECTIONS
from tests.support.databases import SqliteDatabase
from tests.support.deployment import code
from tests.support.forms import typed
from tests.support.model_files import with_dose
from tests.support.requests import example, series, settled
from tests.support.running import psacast
from tests.support.trajectory_models import model_with


@pytest.fixture
def database(tmp_path):
    return SqliteDatabase(tmp_path)


def activate(deployment, model):
    return deployment.activate(deployment.upload(file.to_bytes(model)))


@pytest.mark.parametrize("kind", ["spline", "takeoff"])
def test_it_passes_the_panel_and_answers_everywhere(deployment, kind):
    model_id, client = activate(deployment, model_with(kind)), deployment.client
    result = deployment.predict(include=SECTIONS).json()
    assert result["model"]["id"] == model_id
    assert all(result[section] for section in SECTIONS)
    assert 0 < result["recurrence"]["probability"] < 1
    assert client.post("/api/v1/regimes", json=example()).json()["model"]["id"] == model_id
    page = client.post("/", data=typed())
    assert page.status_code == 200
    assert f"A {kind} model" in page.text
    assert page.text.count("<svg") >= 2


def test_initial_adt_chooses_between_the_active_models(deployment, reference):
    client = deployment.client
    refusal = deployment.predict(initial_adt=True)
    assert code(refusal) == (422, "initial_adt")
    assert "recurrence" not in refusal.json()
    reason = refusal.json()["errors"][0]["message"]
    assert reason in client.post("/", data=typed(initial_adt="yes")).text

    with_adt = activate(deployment, model_with("spline", "radiotherapy_with_adt"))
    assert deployment.answering(initial_adt=True) == with_adt
    assert deployment.answering(initial_adt=False) == reference.id
    assert "A spline model" in client.post("/", data=typed(initial_adt="yes")).text
    assert "A spline model" not in client.post("/", data=typed()).text
    regimes = client.post("/api/v1/regimes", json=example(initial_adt=True))
    assert regimes.json()["model"]["id"] == with_adt


def test_the_initial_adt_scenario_is_labelled_and_needs_a_model_of_its_own(tmp_path):
    done = psacast("simulate", tmp_path, "--patients", 150, "--scenario", "initial-adt", "--truth")
    assert "invented" in done.stdout
    assert "nan" not in (tmp_path / "truth.csv").read_text()
    assert read_cohort(tmp_path).cohort.population == "radiotherapy_with_adt"


def codes(result):
    return [warning["code"] for warning in result["warnings"]]


def test_a_doubling_short_of_phoenix_is_warned_of(client):
    def ask(values):
        return codes(client.post("/api/v1/predictions", json=series(values)).json())

    assert "psa_rising" in ask([*settled(4), 0.7, 1.0, 1.4, 2.0])
    assert "psa_rising" not in ask([*settled(4), 0.6, 0.7])


def test_a_rise_after_hormones_is_warned_of_and_not_called_a_bounce(deployment):
    activate(deployment, model_with("spline", "radiotherapy_with_adt"))
    man = series([0.5, 0.4, 0.6, 0.9], initial_adt=True, include=["clinical"])
    result = deployment.client.post("/api/v1/predictions", json=man).json()
    assert "psa_rising_after_hormones" in codes(result)
    assert "invented" in result["model"]["validation"]
    assert result["clinical"]["bounce"] is None
    alone = deployment.client.post("/api/v1/predictions", json=man | {"initial_adt": False}).json()
    assert alone["clinical"]["bounce"]["status"] == "possible"


def test_the_form_asks_for_age_if_any_model_uses_it(deployment):
    alone = model_with("spline")
    activate(deployment, replace(alone, header=alone.header.model_copy(update={"mortality": None})))
    assert 'id="age"' not in deployment.client.get("/").text
    activate(deployment, model_with("spline", "radiotherapy_with_adt"))
    assert 'id="age"' in deployment.client.get("/").text
    assert "your age was not used" in deployment.client.post("/", data=typed(age="70")).text


@pytest.mark.parametrize(("kind", "warned"), [("spline", False), ("takeoff", True)])
def test_an_admin_is_warned_of_a_curve_that_cannot_follow_recovery(kind, warned):
    changes = compare(ServedModel(model_with(kind, "radiotherapy_with_adt")), None).changes
    assert ("unsuited_trajectory" in [change.code for change in changes]) == warned


def test_a_cohort_is_not_scored_by_the_model_of_another_population(served):
    cohort, _ = simulate_scenario("initial-adt", 20, 0)
    with pytest.raises(InputError, match="the cohort is radiotherapy_with_adt"):
        Scorer(served, 3, 0).risks(cohort, 1)


def test_a_cohort_without_doses_is_not_scored_by_a_model_that_needs_them():
    cohort, _ = simulate_scenario("reference", 20, 0)
    with pytest.raises(InputError, match="dose_gy"):
        Scorer(ServedModel(file.from_bytes(with_dose())), 3, 0).risks(cohort, 1)


@pytest.mark.parametrize("kind", ["parametric", "spline", "takeoff"])
def test_a_risk_alone_is_the_end_of_his_curve(kind, served):
    model = served if kind == "parametric" else ServedModel(model_with(kind))
    request = parse_request(series([*settled(6), 0.7, 0.9]))
    whole = predict(model, request).recurrence
    ends = (whole.probability, whole.lower, whole.upper)
    assert admit(model, request)[1].risk(3) == pytest.approx(ends, abs=1.1e-5)
