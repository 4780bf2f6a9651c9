"""The visit table, the weights built on it, and the bootstrap."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, PoissonRegressor

from models.bootstrap import bootstrap, percentile_interval, resample
from models.cohort.records import Cohort, Patients, Tests
from models.simulation.observe import chance_of_salvage_adt, simulate
from models.weights.censoring import fit_censoring
from models.weights.cumulative import cumulative_weights, effective_sample_size, truncate
from models.weights.learners import Forest, Logistic, folds_of, out_of_patient
from models.weights.regression import fit_ridge, poisson
from models.weights.treatment import chance_of_starting
from models.weights.visits import visits_of


def three_men():
    """One is treated, one goes three years without a test, and one has no test."""
    ones = np.ones(3)
    patients = Patients(
        np.array(["a", "b", "c"]),
        10 * ones,
        ones,
        6 * ones,
        followup=np.array([6.0, 5.0, 1.0]),
        recurred=np.array([True, True, False]),
        salvage_adt_start=np.array([2.1, np.inf, np.inf]),
    )
    years, psa = np.array([0.5, 1, 1.5, 2, 1, 4]), np.array([2.0, 4, 3, 5, 1, 9])
    return Cohort(patients, Tests.tidy(np.array([0, 0, 0, 0, 1, 1]), years, psa, psa < 0))


def test_rows_run_from_test_to_test_and_end_when_a_gap_reaches_two_years():
    visits = visits_of(three_men())
    assert visits.man.tolist() == [0, 0, 0, 0, 0, 1, 1, 2]
    assert visits.stop.tolist() == [0.5, 1, 1.5, 2, 2.1, 1, 1 + 2, 1]
    assert np.flatnonzero(visits.rising).tolist() == [2, 4]
    assert np.flatnonzero(visits.starts).tolist() == [4]
    assert visits.highest_rising[2:5].tolist() == [-np.inf, np.log(4.1), np.log(4.1)]
    assert visits.patients.followup.tolist() == [6, 3, 1]
    assert visits.patients.recurred.tolist() == [True, False, False]
    assert visits.row_at(np.array([0, 1.0, 9])).tolist() == [[0, 2, 4], [5, 6, 6], [7, 7, 7]]


def test_weights_multiply_within_a_patient():
    weights = cumulative_weights(np.array([0.5, 0.25, 0.8]), np.array([0, 0, 1]))
    assert weights == pytest.approx([2, 2 * 4, 1.25])
    assert truncate(weights, cap=5) == pytest.approx([2, 5, 1.25])
    assert effective_sample_size(np.array([1.0, 3.0, 0.0])) == pytest.approx(4**2 / (1 + 9))


def test_a_patients_own_rows_do_not_inform_his_probability():
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(300), 10)
    x, y = rng.random((300, 2))[patient], (rng.random(300) < 0.5)[patient]
    chance = out_of_patient(Forest(50), x, y, folds_of(patient, 0))
    assert abs(np.corrcoef(chance, y)[0, 1]) < 0.2


def test_the_models_recover_usual_care_and_loss_to_follow_up():
    cohort, men = simulate(2400, 1)
    visits = visits_of(cohort)
    tested = ~visits.first
    number = np.arange(len(visits)) - np.flatnonzero(visits.first)[visits.man] - 1
    true = chance_of_salvage_adt(men)[visits.man[tested], number[tested]]
    assert np.corrcoef(chance_of_starting(visits)[tested], true)[0, 1] > 0.9

    followed = np.flatnonzero(visits.patients.followup > 6)
    weights = fit_censoring(visits, 6).weight(followed, 0, np.full(len(followed), 6.0))
    free = men.recurrence_years(cohort.patients.salvage_adt_start) > 6
    assert weights.sum() / len(cohort) == pytest.approx(free.mean(), abs=0.025)


def test_a_resampled_man_keeps_his_tests_and_his_fold():
    drawn = resample(three_men(), np.array([1, 1, 2]))
    assert drawn.tests.man.tolist() == [0, 0, 1, 1]
    assert drawn.tests.psa.tolist() == [1, 9, 1, 9]
    first, second, _ = folds_of(drawn.patients.patient_id, 0)
    assert first == second


def test_the_bootstrap_of_a_mean_repeats_and_matches_its_standard_error():
    values = np.random.default_rng(0).normal(size=400)
    means = [bootstrap(lambda drawn: values[drawn].mean(), 400, 2000, seed=1) for _ in range(2)]
    assert (means[0] == means[1]).all()
    expected = values.mean() + np.array([-1.96, 1.96]) * values.std() / 20
    assert percentile_interval(means[0]) == pytest.approx(expected, abs=0.01)
    assert percentile_interval(means[0], values.mean()) == pytest.approx(expected, abs=0.01)


def test_the_ridge_regressions_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    x, weight = rng.normal(size=(5000, 4)), rng.integers(3, size=5000) / 2
    counts = rng.poisson(np.exp(x @ [1.5, -1, 0, 0.5] - 3))
    exact = {"solver": "newton-cholesky", "tol": 1e-12}
    theirs = LogisticRegression(C=0.3**2, **exact).fit(x, counts > 0, weight).predict_proba(x)[:, 1]
    assert Logistic(0.3).predict(x, counts > 0, weight[None], 0)[0] == pytest.approx(theirs, 1e-5)
    model = PoissonRegressor(alpha=50 / weight.sum(), fit_intercept=False, **exact)
    ours, _ = fit_ridge(poisson, x, counts, weight, np.full(4, 50.0), np.full(4, -3.0))
    assert ours == pytest.approx(model.fit(x, counts, weight).coef_, abs=1e-6)
