"""Every trajectory serves every interface, and `initial_adt` chooses the model."""

import pytest

from app.reading.cohort import read_cohort
from models.joint import file
from tests.service.test_sections import SECTIONS
from tests.support.databases import SqliteDatabase
from tests.support.deployment import code
from tests.support.forms import typed
from tests.support.requests import example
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
