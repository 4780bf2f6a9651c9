"""Regimes over HTTP, on the result page, and in the model file."""

from dataclasses import replace

import numpy as np
import pytest
from fastapi.testclient import TestClient

from app.pages.regimes import regime_section
from app.prediction.predict import admit
from app.prediction.regime_record import RegimeRequest
from app.prediction.regimes import for_man, for_population
from app.prediction.request import parse_request
from app.prediction.served import ServedModel
from app.service import create_app
from app.settings import Settings
from models.errors import ModelFileError
from models.joint import file
from tests.support.requests import example, series, settled

URL = "/api/v1/regimes"
RISING = series([3, 1.6, 1.4, 1.7, 2.3, 3.1, 4.2, 5.6])


def answer(client, request):
    response = client.post(URL, json=request)
    assert response.status_code == 200, response.text
    return response.json()


def test_the_bundled_model_has_regimes_and_names_no_best(client):
    result = client.get(URL).json()
    thresholds = [regime["threshold"] for regime in result["regimes"]]
    assert (len(thresholds), thresholds[0], thresholds[-1]) == (25, 3, 30)
    assert result["horizon_years"] == 10
    for view in (result, answer(client, example())):
        assert (view["best_threshold"], view["indistinguishable_from_best"]) == (None, [])
        assert "simulated_model" in [warning["code"] for warning in view["warnings"]]


def test_a_clinical_model_names_the_best(reference):
    header = reference.header.model_copy(update={"training_data": "clinical"})
    model = ServedModel(replace(reference, header=header))
    assert for_population(model, model.regimes).best_threshold == 3
    best = for_man(model, model.regimes, RegimeRequest.model_validate(example())).best_threshold
    assert f"{best:g} ng/mL held off" in regime_section(model, parse_request(example()))


def test_his_horizon_is_ten_years_after_radiotherapy_or_three_ahead(client):
    assert answer(client, series(settled(8)))["horizon_years"] == pytest.approx(6, abs=0.01)
    assert answer(client, series(settled(17)))["horizon_years"] == 3
    assert answer(client, series(settled(8), horizon_years=2))["horizon_years"] == 2
    far = answer(client, series(settled(8), horizon_years=9))
    assert far["horizon_years"] < 9
    assert "horizon_shortened" in [warning["code"] for warning in far["warnings"]]
    for regime in far["regimes"] + far["own_projection"]["regimes"]:
        rmst = regime["rmst"]
        assert 0 < rmst["lower"] <= rmst["estimate"] <= rmst["upper"] <= far["horizon_years"]


def test_a_thin_group_is_widened_and_he_is_told(client):
    early = answer(client, series(settled(4)))["men_like_him"]
    assert (early["group"], early["years_since_radiotherapy"]) == ("high", 2)
    assert not early["widened"]
    late = answer(client, series(settled(18), t_stage="T1", gleason=6, baseline_psa=5))
    assert late["men_like_him"]["his_risk_group"] == "low" != late["men_like_him"]["group"]
    assert "group_widened" in [warning["code"] for warning in late["warnings"]]


def test_a_passed_threshold_means_starting_now(client):
    result = answer(client, RISING | {"horizon_years": 3})
    own = result["own_projection"]
    assert [r["threshold"] for r in own["regimes"] if r["already_passed"]][-1] == 5.5
    assert own["regimes"][0]["crossing"]["median"] == result["as_of"]
    prediction = client.post("/api/v1/predictions", json=RISING).json()
    for rmst, name in (
        (own["regimes"][0]["rmst"], "recurrence_with_salvage_adt"),
        (own["never_rmst"], "recurrence"),
    ):
        free = [1 - point["probability"] for point in prediction[name]["curve"]]
        assert rmst["estimate"] == pytest.approx(np.trapezoid(free, dx=0.25), abs=0.01)


def test_a_psa_that_is_still_falling_has_passed_nothing(client):
    own = answer(client, series([7.0, 4.5], months=2))["own_projection"]
    assert not any(regime["already_passed"] for regime in own["regimes"])


@pytest.mark.parametrize("waning", [0, 0.3])
def test_his_projection_matches_a_plain_simulation(served, waning):
    request = RegimeRequest.model_validate(RISING | {"adt_waning_per_year": waning})
    result = for_man(served, served.regimes, request)
    line, assessment = admit(served, request)
    posterior, draws = assessment.posterior, served.population.draws
    edges = np.linspace(0, result.horizon_years, 601)
    steps = np.diff(
        posterior.hazard.cumulative(posterior.effects, line.man.as_of + edges), axis=0, prepend=0
    )

    rng, start, previous = np.random.default_rng(1), np.full(len(posterior.draw), np.inf), 5.6
    for years in np.arange(0.5, result.horizon_years, 0.5):
        basis = served.header.specification.trajectory.level(np.array([line.man.as_of + years]))
        error = draws.error_scale[posterior.draw] * rng.standard_t(5, len(start))
        psa = np.exp(basis[0] @ posterior.effects + error) - 0.1
        start[np.isinf(start) & (psa > previous) & (psa > 20)] = years
        previous = psa
    since = edges[1:, None] - start - served.regimes.population.adt_delay_years
    effect = np.minimum(draws.salvage_adt[posterior.draw] + waning * since.clip(0), 0)
    free = np.exp(-np.cumsum(steps * np.exp(effect * (since > 0)), axis=0)) * edges[1]

    regime = next(r for r in result.own_projection.regimes if r.threshold == 20)
    assert regime.rmst.estimate == pytest.approx(free.sum(axis=0).mean(), abs=0.03)
    assert regime.years_on_adt == pytest.approx((free * (since > 0)).sum(axis=0).mean(), abs=0.05)
    assert regime.crossing.probability == pytest.approx(np.isfinite(start).mean(), abs=0.02)
    gains = [waning.gain[0] for waning in result.own_projection.by_waning]
    assert (np.diff(gains) < 0).all()


@pytest.mark.parametrize(
    "request_", [series([*settled(12), 10, 11]), example(salvage_adt=True), example(unknown=1)]
)
def test_a_man_refused_a_prediction_is_refused_regimes(client, request_):
    refusal = client.post(URL, json=request_)
    assert refusal.status_code == 422
    assert refusal.json() == client.post("/api/v1/predictions", json=request_).json()


def test_the_section_gives_the_trade_off_and_its_limits(served):
    section = regime_section(served, parse_request(RISING | {"horizon_years": 3}))
    for words in ("next 6 years", "already passed 3", "not the same as living longer", "<svg"):
        assert words in section
    assert "name no best level" in section
    assert "style=" not in section
    assert regime_section(served, parse_request(series([*settled(12), 10, 11]))) == ""


def test_a_model_without_regimes_loads_and_answers_404(reference, tmp_path):
    bare = file.to_bytes(replace(reference, regimes=None))
    assert file.from_bytes(bare).id != reference.id
    assert regime_section(ServedModel(file.from_bytes(bare)), parse_request(example())) == ""
    (tmp_path / "model").write_bytes(bare)
    settings = Settings(model=tmp_path / "model", database_url=f"sqlite:///{tmp_path}/db")
    with TestClient(create_app(settings)) as client:
        for response in (client.get(URL), client.post(URL, json=example())):
            assert response.status_code == 404
            assert response.json()["errors"][0]["code"] == "no_regimes"


def test_damaged_regime_results_are_refused(reference):
    mark = reference.regimes.landmarks[0].model_copy(update={"supported": (True,)})
    damaged = reference.regimes.model_copy(
        update={"landmarks": (mark, *reference.regimes.landmarks)}
    )
    with pytest.raises(ModelFileError, match=r"regime results are not valid.*do not match"):
        file.from_bytes(file.to_bytes(replace(reference, regimes=damaged)))
