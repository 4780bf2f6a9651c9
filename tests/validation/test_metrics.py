import numpy as np
import pytest
from sksurv.metrics import brier_score, cumulative_dynamic_auc
from sksurv.nonparametric import kaplan_meier_estimator
from sksurv.util import Surv
from statsmodels.api import GLM, families

from models.simulation.observe import simulate
from models.validation import metrics
from models.validation.outcomes import FollowUp, Outcomes

LANDMARK, HORIZON = 3, 3
COHORT, MEN = simulate(20_000, seed=5)
AT_RISK = np.flatnonzero(COHORT.at_risk(LANDMARK))
# What a model that knew each man's effects would say, and what would happen with no ADT.
RISK = -np.expm1(MEN.cumulative_hazard[AT_RISK, 24] - MEN.cumulative_hazard[AT_RISK, 48]).round(3)
UNTREATED = MEN.recurrence_years(np.full(len(COHORT), np.inf))[AT_RISK] <= LANDMARK + HORIZON


def observed(handling):
    outcomes = FollowUp(COHORT, handling).outcomes(AT_RISK, LANDMARK, HORIZON)
    return outcomes.case, outcomes.weights(np.ones(len(AT_RISK)))


def test_auc_brier_and_observed_risk_match_scikit_survival():
    case, weight = observed("ignore")
    event, years = COHORT.patients.recurred[AT_RISK], COHORT.patients.followup[AT_RISK] - LANDMARK
    y = Surv.from_arrays(event, years)
    auc = cumulative_dynamic_auc(y, y, RISK, [HORIZON])[0][0]
    assert metrics.auc(metrics.ranks(RISK), case, weight) == pytest.approx(auc, abs=2e-4)
    brier = brier_score(y, y, 1 - RISK, [HORIZON])[1][0]
    assert metrics.brier(RISK, case, weight) == pytest.approx(brier, abs=2e-4)
    times, survival = kaplan_meier_estimator(event, years)
    assert weight @ case == pytest.approx(1 - survival[times <= HORIZON][-1], abs=1e-9)


def test_the_calibration_slope_matches_statsmodels():
    case, weight = observed("censor")
    risk = np.clip(RISK, 0.001, 0.999)
    x = np.column_stack([risk**0, np.log(risk / (1 - risk))])
    theirs = GLM(case, x, families.Binomial(), freq_weights=weight * len(x)).fit().params[1]
    assert metrics.calibration_slope(risk, case, weight) == pytest.approx(theirs, abs=1e-4)


def test_only_weighting_recovers_the_risk_without_adt():
    ratio = {}
    for handling in ("weight", "censor", "event", "ignore"):
        case, weight = observed(handling)
        ratio[handling] = weight @ case / UNTREATED.mean()
    assert ratio["weight"] == pytest.approx(1, abs=0.07)
    assert max(ratio["censor"], ratio["ignore"]) < 0.88
    assert ratio["event"] > 1.3


def test_net_benefit_by_hand():
    risk, case = np.array([0.05, 0.2, 0.2, 0.6]), np.array([True, False, True, False])
    found = metrics.net_benefit(risk, case, np.full(4, 1 / 4), np.array([0.2, 0.5]))
    assert found == pytest.approx([1 / 4 - 2 / 4 * 0.2 / 0.8, 0 - 1 / 4 * 0.5 / 0.5])


def test_the_risk_is_unknown_when_everybody_left_was_lost():
    case = np.array([True, False])
    outcomes = Outcomes(
        np.array([1.0, 2.0]), case, np.zeros(2, bool), ~case, np.ones(2), np.zeros(2, bool)
    )
    assert np.isnan(outcomes.weights(np.ones(2))).all()
