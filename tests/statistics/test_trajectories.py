"""The spline and take-off trajectories: their shapes, their sampler, and the guard."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.prediction.served import ServedModel
from models.joint import file
from models.joint.hazard import Hazard
from models.joint.predict.guard import REASSURING_RISK
from models.joint.predict.population import Population
from models.joint.trajectory import TRAJECTORIES, Spline, Takeoff
from models.simulation.departures import simulate_scenario
from models.simulation.observe import simulate
from tests.prediction.test_guard import WITHHELD, confirmed_jumps, jumps, late_rises, outcome
from tests.support.histories import generated, man
from tests.support.requests import series, settled
from tests.support.slow_risk import fast_risk
from tests.support.tempered_risk import tempered_risk
from tests.support.trajectory_models import model_with

YEARS = np.linspace(0.013, 25, 300)


@pytest.fixture(scope="module", params=["spline", "takeoff"])
def flexible(request):
    return ServedModel(file.from_bytes(file.to_bytes(model_with(request.param))))


@pytest.mark.parametrize("trajectory", TRAJECTORIES.values(), ids=TRAJECTORIES)
def test_the_slope_is_the_derivative_of_the_level(trajectory):
    change = (trajectory.level(YEARS + 1e-6) - trajectory.level(YEARS - 1e-6)) / 2e-6
    assert trajectory.slope(YEARS) == pytest.approx(change, abs=1e-5)


def test_the_linear_part_of_the_spline_is_a_line():
    assert Spline().level(YEARS)[:, :2] == pytest.approx(np.column_stack([YEARS**0, YEARS - 3]))


@pytest.mark.parametrize("year", [1.2, 4.0, 7.3, 40])
def test_a_takeoff_adds_its_slope_from_its_year(year):
    coefficients = Takeoff().coefficients(np.array([0, 0, 0, np.log(year), np.log(0.8)]))
    error = Takeoff().level(YEARS) @ coefficients - 0.8 * np.maximum(YEARS - year, 0)
    assert np.abs(error).max() < 0.11
    assert np.abs(error[np.abs(YEARS - year) > 0.75]).max() < 1e-9


def test_the_sampler_agrees_with_tempering(flexible):
    specification, draw = flexible.population.specification, flexible.population.typical
    population = Population.of(specification, draw.take(np.zeros(500, int)))
    late_rise = man(0.5 * np.arange(1, 12), [*settled(8), 0.8, 1.3, 2.2])
    for kind, case in [*generated(8, seed=1), ("late rise", late_rise)]:
        slow = tempered_risk(specification, draw, case)
        # The slow figure has an SD of up to 0.002 itself. The benchmark is the finer check.
        assert fast_risk(population, case)[0] == pytest.approx(slow, abs=0.007), kind


@settings(max_examples=80)
@given(
    stable=st.integers(4, 40),
    level=st.floats(0.05, 1),
    rises=st.one_of(jumps, confirmed_jumps, late_rises),
    stage=st.sampled_from(["T1", "T2", "T3"]),
    gleason=st.integers(6, 9),
)
def test_no_low_risk_after_a_rise(flexible, stable, level, rises, stage, gleason):
    values = settled(stable, level) + [level + rise for rise in rises]
    found = outcome(flexible, series(values, 4, t_stage=stage, gleason=gleason))
    assert found == WITHHELD or found >= REASSURING_RISK


@pytest.mark.parametrize("then", [[0.8, 1.3, 2.1, 3.4, 5.5], [0.8, 1.5, 3, 6, 12, 24]])
def test_a_late_rise_that_is_withheld_gets_a_high_risk_if_he_can_take_off(served, then):
    request = series(settled(14) + then)
    assert outcome(served, request) == WITHHELD
    assert outcome(ServedModel(model_with("takeoff")), request) > 0.3


@pytest.mark.parametrize("stable", [4, 8, 22])
@pytest.mark.parametrize("then", [[2.6], [30], [10, 10], [2.5, 5, 10], [0.8, 1.5, 3, 6, 12, 24]])
def test_the_known_cases_are_withheld_or_far_from_reassuring(flexible, stable, then):
    found = outcome(flexible, series(settled(stable) + then))
    assert found == WITHHELD or found >= 2 * REASSURING_RISK


def test_past_the_bound_a_steeper_slope_adds_no_hazard():
    model = model_with("takeoff")
    draw = replace(model.draws.mean(), psa_level=np.zeros(1))
    hazard = Hazard.of(model.header.specification, draw, np.ones((3, 6)))
    effects = np.vstack([np.zeros((4, 3)), np.log([1, 1.5, 5])])
    [[gentle, at_bound, steep]] = hazard.cumulative(
        Takeoff().coefficients(effects), np.array([4, 6])
    )
    assert steep == pytest.approx(at_bound)
    assert at_bound / gentle == pytest.approx(np.exp(0.5 * draw.psa_slope[0]))


def test_a_tenth_of_men_take_off_while_they_are_followed():
    (_, plain), (_, men) = simulate(3000, seed=1), simulate_scenario("takeoff", 3000, seed=1)
    cell = (men.patients.followup * 8).round().astype(int)[:, None]
    ratio = np.take_along_axis(men.cumulative_hazard - plain.cumulative_hazard, cell, axis=1)
    assert np.mean(ratio > 1e-9) == pytest.approx(0.1, abs=0.015)
    assert (men.visit_psa == plain.visit_psa)[men.visit_years < 2].all()


def test_a_bounce_raises_psa_for_a_while_and_leaves_the_hazard():
    (_, plain), (_, men) = simulate(2000, seed=1), simulate_scenario("bounce", 2000, seed=1)
    rise = men.visit_psa - plain.visit_psa
    assert np.mean(rise.max(axis=1) > 0.05) == pytest.approx(0.25, abs=0.03)
    assert rise[men.visit_years > 5.5].max() == 0
    assert (men.cumulative_hazard == plain.cumulative_hazard).all()


def test_initial_adt_suppresses_psa_which_recovers_to_a_plateau():
    cohort, men = simulate_scenario("initial-adt", 2000, seed=1)
    suppressed, recovered, later = (
        np.median(men.visit_psa[np.abs(men.visit_years - year) < 0.2]) for year in (0.8, 3, 6)
    )
    assert cohort.population == "radiotherapy_with_adt"
    assert suppressed < recovered / 3
    assert later == pytest.approx(recovered, rel=0.4)
