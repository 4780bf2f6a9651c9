from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from models.cohort.covariates import design
from models.cohort.records import Baseline
from models.joint.predict import forecast
from models.joint.predict.population import Population
from models.joint.predict.sampler import sample, sample_each
from models.parallel import run_each
from models.simulation.observe import simulate
from models.simulation.reference import reference_truth
from tests.support.histories import generated, man
from tests.support.slow_risk import fast_risk, slow_risk


def repeated(specification, draws):
    """Run the usual 500 chains on a few draws, which is all that the slow check has time for."""
    return Population.of(specification, draws.take(np.arange(500) % len(draws)))


def test_agrees_with_quadrature_on_200_histories(reference):
    specification, draws = reference.header.specification, reference.draws.take(np.arange(10))
    population = repeated(specification, draws)
    cases = list(generated(200, seed=1))
    exact = run_each(lambda pair: slow_risk(specification, draws, pair[1]), cases)
    for (kind, case), slow in zip(cases, exact, strict=True):
        runs = np.array([fast_risk(population, case, seed) for seed in range(6)])
        assert np.abs(runs - slow).max() <= 0.005, (kind, case)
        assert runs.std(axis=0, ddof=1).max() <= 0.003, (kind, case)


def test_agrees_with_quadrature_over_every_stored_draw(reference, served):
    two_modes = man([0.25, 0.75, 1.25, 3], [4.3, 1.8, 1.2, 14])
    exact = slow_risk(reference.header.specification, reference.draws, two_modes)
    assert fast_risk(served.population, two_modes) == pytest.approx(exact, abs=0.005)


def test_agrees_with_quadrature_with_a_logistic_link_and_a_dose():
    truth = reference_truth(dose_effect=-0.4)
    specification = truth.specification.model_copy(update={"level_link": "logistic", "error_df": 8})
    draws = replace(truth.parameters, psa_level=np.array([3.0]))
    for kind, case in generated(24, seed=2):
        dosed = replace(case, baseline=replace(case.baseline, eqd2_gy=78))
        fast = fast_risk(repeated(specification, draws), dosed, horizon=6)
        assert fast == pytest.approx(slow_risk(specification, draws, dosed, 6), abs=0.005), kind


def test_a_man_gets_the_same_samples_alone_and_in_any_company(served):
    men = [case for _, case in generated(64, seed=3)] + [man([], [], as_of=0)]
    together = sample_each(served.population, men, seed=2)
    backwards = sample_each(served.population, men[::-2], seed=2)
    for posterior in (*together, *backwards):
        alone = sample(served.population, posterior.man, seed=2)
        assert np.array_equal(posterior.effects, alone.effects)
        assert np.array_equal(posterior.draw, alone.draw)


def test_the_hazard_kept_from_sampling_is_that_of_the_samples(served):
    posterior = sample(served.population, man([0.5, 1, 2, 3], [2, 1.2, 1.5, 2.4]))
    anew = forecast.cumulative_hazard(posterior, np.array([1.0, 3.0]))[-1]
    assert forecast.hazard_within(posterior, 3)[0] == pytest.approx(anew, 1e-3)


@pytest.fixture(scope="module")
def calibration():
    """Simulated men still well at year 4, their true effects, and their posteriors."""
    truth = reference_truth()
    cohort, men = simulate(1600, seed=4)
    population = repeated(truth.specification, truth.parameters)
    at_risk = np.flatnonzero(cohort.at_risk(4))
    return men, at_risk, [sample(population, cohort.man(i, 4), seed=i) for i in at_risk]


def test_simulation_based_calibration_gives_uniform_ranks(calibration):
    men, at_risk, posteriors = calibration
    # Each effect, and the level at year 4, which is where the effects' errors must cancel.
    views = np.vstack([np.eye(3), [1, 5**-1.5 - 1, 4]])
    ranks = np.array(
        [
            (views @ posterior.effects < (views @ men.effects[i])[:, None]).mean(axis=1)
            for i, posterior in zip(at_risk, posteriors, strict=True)
        ]
    )
    assert len(ranks) > 900
    assert min(stats.kstest(column, "uniform").pvalue for column in ranks.T) > 0.01


def test_the_psa_band_holds_95_percent_of_future_tests(calibration):
    men, at_risk, posteriors = calibration
    inside = []
    for i, posterior in zip(at_risk, posteriors, strict=True):
        visit = np.searchsorted(men.visit_years[i], 5.5)
        band = forecast.psa(posterior, men.visit_years[i, [visit]])
        shown = np.maximum([band.lower[0], band.upper[0]], 0.1)
        inside.append(shown[0] <= men.visit_psa[i, visit] <= shown[1])
    assert 0.93 <= np.mean(inside) <= 0.975


def test_risks_add_up_to_the_recurrences_that_would_follow_untreated(calibration):
    men, at_risk, posteriors = calibration
    ahead = np.array([3.0])
    risk = np.array(
        [forecast.risk(forecast.cumulative_hazard(p, ahead)).centre for p in posteriors]
    )
    recurred = men.recurrence_years(np.full(len(men.patients), np.inf))[at_risk] <= 7
    assert abs(recurred.sum() - risk.sum()) < 3 * np.sqrt((risk * (1 - risk)).sum())


def test_with_no_psa_at_time_zero_the_posterior_is_the_prior(reference, served):
    baseline = Baseline(psa=8, t_stage=2, gleason=7)
    effects = sample(served.population, man([], [], as_of=0, baseline=baseline)).effects
    typical = reference.draws.mean()
    x = design(baseline, reference.header.specification.covariates)
    assert effects.mean(axis=1) == pytest.approx(typical.effects_mean[0] @ x, abs=0.04)
    assert np.cov(effects) == pytest.approx(typical.effects_covariance[0], rel=0.08, abs=0.015)


@pytest.mark.parametrize("noise", [0, 0.25])
def test_a_long_history_needs_few_tries_however_noisy(served, noise):
    years = np.linspace(3, 9, 400)
    psa = 0.6 * np.exp(np.random.default_rng(0).normal(0, noise, len(years))) - 0.1
    assert sample(served.population, man(years, psa, baseline=Baseline(10, 2, 7))).kept.max() < 8000
