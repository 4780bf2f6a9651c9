from dataclasses import replace

import numpy as np
import pytest
from statsmodels.duration.hazard_regression import PHReg

from app.reports.salvage import salvage_report
from models.cohort.records import Patients
from models.cohort.summary import summarise
from models.salvage.effect import salvage_effect
from models.simulation.observe import simulate
from models.survival.cox import fit_cox
from models.survival.spells import Spells


def patients(followup, recurred, adt):
    ones = np.ones(len(followup))
    ids = np.arange(len(followup)).astype(str)
    return Patients(ids, ones, ones, ones, np.array(followup), np.array(recurred), np.array(adt))


def rows(spells):
    return np.column_stack([spells.man, spells.start, spells.stop, spells.event]).tolist()


def test_spells_split_at_adt_and_keep_an_event_on_the_last_instant_of_a_window():
    spells = Spells.of(patients([6.1, 7.0], [True, True], [4.0, np.inf]))
    assert rows(spells) == [[0, 0, 4, 0], [0, 4, 6.1, 1], [1, 0, 7, 1]]
    assert spells.within(3.1, 3.1 + 3).event.tolist() == [False, True, False]
    assert rows(spells.cut(5)) == [
        [0, 0, 4, 0],
        [0, 4, 5, 0],
        [0, 5, 6.1, 1],
        [1, 0, 5, 0],
        [1, 5, 7, 1],
    ]


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 3))
    start = rng.uniform(0, 1, 400).round(3) + 0.0005
    stop = (start + 0.06 + rng.exponential(np.exp(-x @ [0.7, -0.4, 0]))).round(1)
    event = rng.random(400) < 0.7
    return (
        Spells(np.arange(400), start, stop, event, event, np.ones(400)),
        x,
        rng.integers(3, size=400),
    )


def test_cox_matches_statsmodels_with_late_entry_ties_and_strata(data):
    spells, x, stratum = data
    theirs = PHReg(spells.stop, x, spells.event, entry=spells.start, strata=stratum).fit()
    ours = fit_cox(spells, x, stratum)
    assert ours.coefficients == pytest.approx(theirs.params, abs=1e-4)
    assert np.sqrt(np.diag(ours.covariance)) == pytest.approx(theirs.bse, rel=0.15)


def test_the_sandwich_sums_each_mans_squared_influence(data):
    spells, x, _ = data
    clustered = replace(spells, man=spells.man // 4)
    fit = fit_cox(clustered, x)
    nudged = [replace(clustered, weight=1 + 0.001 * (clustered.man == m)) for m in range(100)]
    influence = np.array([(fit_cox(s, x).coefficients - fit.coefficients) / 0.001 for s in nudged])
    assert fit.covariance == pytest.approx(influence.T @ influence, rel=0.01, abs=1e-5)


def test_a_weight_of_two_is_a_second_copy(data):
    spells, x, _ = data
    twice = np.append(np.arange(400), np.arange(100))
    weighted = spells.take(np.arange(400))
    weighted.weight[:100] = 2
    assert fit_cox(weighted, x).risk(x, 0.5, 2) == pytest.approx(
        fit_cox(spells.take(twice), x[twice]).risk(x, 0.5, 2)
    )


@pytest.mark.parametrize("spared", [0, 0.03])
def test_a_firm_rule_for_adt_leaves_no_marginal_estimate_and_says_why(spared):
    cohort = simulate(1200, seed=12)[0]
    men, tests = cohort.patients, cohort.tests
    high = tests.where((tests.psa > 3) & (tests.years > 1))
    high = high.where(high.years < men.followup[high.man])
    high = high.where((np.random.default_rng(0).random(len(men)) >= spared)[high.man])
    start = men.salvage_adt_start.copy()
    np.minimum.at(start, high.man, high.years)
    ruled = replace(
        cohort,
        patients=replace(men, salvage_adt_start=start),
        tests=tests.where(tests.years <= start[tests.man]),
    )
    found = salvage_effect(ruled)
    assert found.marginal_structural is None
    assert found.two_stage.lower < found.two_stage.upper
    assert b"firm PSA rule" in salvage_report(found, summarise(ruled))
