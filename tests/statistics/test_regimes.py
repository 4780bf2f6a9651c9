"""The regime estimators against counterfactual truth, and against arithmetic."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.regimes import measures, run, truth
from models.cohort.records import Cohort, Patients, Tests
from models.regimes.estimate import Analysis
from models.regimes.nelson_aalen import nelson_aalen, papers_sum
from models.regimes.plan import Plan, TooFewError
from models.regimes.study import prepare
from models.simulation.men import draw_men
from models.simulation.observe import observe, simulate, usual_care
from models.simulation.reference import reference_truth
from models.weights.visits import visits_of

FEW = Plan((3.0, 10.0, 30.0))


@pytest.fixture(scope="module")
def simulated():
    return simulate(2400, 5)


def estimates(result):
    return np.array([regime.rmst.estimate for regime in (*result.regimes, result.never)])


@pytest.mark.parametrize("setting", ["scenario-1", "scenario-2"])
def test_the_default_is_unbiased_in_the_papers_scenarios_where_no_weights_fail(setting):
    true = truth(setting, batches=1)[0]
    default, naive = (
        measures([run(setting, seed, name)[name] for seed in range(16)], true)
        for name in ("augmented", "none")
    )
    assert default[0] <= 0.045 < 0.2 < naive[0]
    assert default[2] > 0.85


def test_the_default_is_precise_on_the_reference_cohort():
    runs = [run("reference", seed, "augmented")["augmented"] for seed in range(12)]
    _, error, coverage = measures(runs, truth("reference", batches=1)[0])
    assert error <= 0.08
    assert coverage >= 0.9


def test_forest_weights_remove_most_of_the_bias():
    forest, naive = (
        measures([run("scenario-1", seed, name, 100)[name] for seed in range(3)], 0)[0]
        for name in ("forest", "none")
    )
    assert forest < naive / 2


def test_weighted_nelson_aalen_by_hand():
    # All four rise to 8 at year 1. Two are treated, with the chance 1/4 and 1/2; one recurs.
    ones, start = np.ones(4), np.array([1, 1, np.inf, np.inf])
    followup, recurred = np.array([2.0, 3, 2, 3]), np.array([True, False, True, False])
    men = Patients(np.array(list("abcd")), ones, ones, 6 * ones, followup, recurred, start)
    psa = np.tile([1.0, 8.0], 4)
    tests = Tests.tidy(np.repeat(np.arange(4), 2), np.tile([0.0, 1.0], 4), psa, psa < 0)
    study = prepare(visits_of(Cohort(men, tests)), Plan((5.0,), 3, estimator="none"), 3)
    chance = np.array([0, 0, 1 / 4] + [0, 0, 1 / 2] * 3)
    study = replace(study, chance_in_grace=chance, chance_before_next=chance)
    fit = nelson_aalen(study, np.array([3.0]), step=1)
    assert fit.increments == pytest.approx(np.array([[0, 4 / (4 + 2), 0], [0, 2 / (2 + 2), 0]]))
    assert fit.curves.years_lost[:, 0] == pytest.approx([4 / 6, 1 / 2])
    assert fit.curves.years_on_adt[:, 0] == pytest.approx([1 + 2 / 6, 0])
    assert papers_sum(fit.increments, fit.edges)[0] == pytest.approx(1 + 1 + np.exp(-4 / 6))


def test_curves_years_on_adt_and_landmarks_match_the_counterfactuals():
    cohort, men = simulate(12_000, 2)
    results = Analysis(cohort, FEW).results()
    delay = results.population.adt_delay_years
    assert delay == pytest.approx(5.5 / 52, abs=0.005)
    for regime in results.population.regimes:
        start = men.first_rise_above(regime.threshold) + delay
        end = men.recurrence_years(start)
        free = (end[:, None] > results.population.curve_years).mean(axis=0)
        assert regime.survival == pytest.approx(free, abs=0.025)
        on_adt = np.maximum(np.minimum(end, 10) - start, 0).mean()
        assert regime.years_on_adt == pytest.approx(on_adt, abs=0.08)

    mark = next(m for m in results.landmarks if (m.years, m.group) == (4, "high"))
    facts = cohort.patients
    high = (facts.baseline_psa > 20) | (facts.gleason >= 8) | (facts.t_stage >= 3)
    members = cohort.at_risk(4) & high
    later = replace(men, visit_years=np.where(men.visit_years < 4, np.inf, men.visit_years))
    for index, threshold in enumerate([*FEW.thresholds, np.inf]):
        end = men.recurrence_years(later.first_rise_above(threshold) + delay)[members]
        lost = np.maximum(10 - end, 0).mean()
        assert mark.years_lost[5][index] == pytest.approx(lost, abs=2.5 * mark.error[5][index])
        assert mark.error[5][index] < 0.1


def test_a_repeat_test_before_treatment_is_no_departure(simulated):
    cohort = simulated[0]
    tests = cohort.tests
    repeat = tests.psa > 3
    repeat &= tests.years + 0.015 < cohort.patients.followup[tests.man]
    extra = (tests.man, tests.years + 0.015, tests.psa, tests.below_limit)
    both = (tests.man, tests.years, tests.psa, tests.below_limit)
    doubled = Tests.tidy(*(np.append(a, b[repeat]) for a, b in zip(both, extra, strict=True)))
    plain, repeated = (Analysis(c, FEW) for c in (cohort, replace(cohort, tests=doubled)))
    assert (repeated.starters == plain.starters).all()
    assert estimates(repeated.population()) == pytest.approx(
        estimates(plain.population()), abs=0.05
    )


def test_a_threshold_that_nobody_followed_is_unsupported_and_never_best():
    rng = np.random.default_rng(1)
    men = draw_men(2400, reference_truth(), rng)
    start = np.maximum(usual_care(men, rng), men.first_rise_above(10) + 0.1)
    result = Analysis(observe(men, start), Plan((3.0, 10.0, 30.0, 9000.0))).population()
    assert [regime.supported for regime in result.regimes] == [False, True, True, False]
    assert result.regimes[0].rmst.estimate > result.regimes[1].rmst.estimate
    assert result.best_threshold in (10, None)
    assert 3 not in result.indistinguishable_from_best


def test_thresholds_that_cannot_be_told_apart_have_no_best(simulated):
    result = Analysis(simulated[0], Plan((10.0, 10.2, 10.4))).population()
    assert result.best_threshold is None
    assert result.indistinguishable_from_best == (10, 10.2, 10.4)


def test_a_threshold_has_the_same_result_in_any_company(simulated):
    alone, among = (Analysis(simulated[0], p).population() for p in (Plan((10.0,)), FEW))
    assert estimates(alone) == pytest.approx(estimates(among)[[1, 3]], abs=2e-4)


def test_too_little_data_is_refused_with_the_cause(simulated):
    cohort = simulated[0]
    with pytest.raises(TooFewError, match="need 100 men, and there are 50"):
        Analysis(cohort.where(np.arange(2400) < 50), FEW)
    with pytest.raises(TooFewError, match="11 men who started salvage ADT"):
        Analysis(cohort.where(~cohort.patients.treated), FEW)
    with pytest.raises(TooFewError, match="longest horizon"):
        Analysis(cohort, replace(FEW, horizon_years=19))
    assert Analysis(cohort, replace(FEW, horizon_years=19), shorten=True).plan.horizon_years < 19


@pytest.mark.parametrize("estimator", ["augmented", "logistic"])
def test_a_firm_rule_supports_no_later_start(estimator):
    men = draw_men(1200, reference_truth(), np.random.default_rng(3))
    cohort = observe(men, men.first_rise_above(10) + 0.1)
    result = Analysis(cohort, Plan((3.0, 10.0, 20.0), estimator=estimator)).population()
    assert [r.supported for r in (*result.regimes, result.never)] == [False, True, False, False]
    assert result.best_threshold is None


def test_men_on_adt_do_not_extend_the_horizon_past_a_gap_in_all_tests(simulated):
    cohort = simulated[0]
    cohort = replace(cohort, tests=cohort.tests.where(abs(cohort.tests.years - 3.25) > 1.25))
    with pytest.raises(TooFewError, match="without a PSA test"):
        Analysis(cohort, replace(FEW, horizon_years=5))
    result = Analysis(cohort, FEW, shorten=True).population()
    true = np.minimum(simulated[1].recurrence_years(np.full(2400, np.inf)), result.horizon_years)
    assert result.never.rmst.estimate == pytest.approx(true.mean(), abs=0.03)


def test_a_model_file_describes_no_weights_of_fewer_than_eleven_men():
    cohort = simulate(400, 0)[0]
    cohort = cohort.where(cohort.patients.followup > 5)
    analysis = Analysis(cohort, Plan((0.01, 10.0)), shorten=True)
    assert 0 < np.count_nonzero(analysis.adherence.raw[:, 0]) < 11
    assert analysis.population().never.raw_weights.largest > 1
    results = analysis.results()
    few, many = results.population.regimes
    assert (few.effective_sample_size, few.represented, few.raw_weights.mean) == (0, 0, None)
    assert results.landmarks[0].effective_sample_size[0] == 0
    for weights in (many.raw_weights, many.truncated_weights):
        assert (weights.largest, weights.percentile_99) == (None, None)
        assert weights.mean > 1
