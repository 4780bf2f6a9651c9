"""Measures of predicted risks against outcomes.

Each takes `case`, and `weight` from `Outcomes.weights`, both (men,), and gives NaN where the data
cannot support it. The weighting is that of Gerds and Schumacher (2006) and Uno et al. (2007).
"""

import numpy as np

from models.arrays import Bools, Floats, Ints

_RISK_FLOOR = 1e-5


def ranks(risk: Floats) -> Ints:
    """Number the distinct risks in order, for `auc`."""
    return np.unique(risk, return_inverse=True)[1]


def auc(rank: Ints, case: Bools, weight: Floats) -> float:
    """Give the chance that a case has a higher risk than a control, with ties as a half."""
    cases, controls = np.bincount(rank, weight * case), np.bincount(rank, weight * ~case)
    pairs = cases.sum() * controls.sum()
    return float(cases @ (controls.cumsum() - controls / 2) / pairs) if pairs > 0 else np.nan


def brier(risk: Floats, case: Bools, weight: Floats) -> float:
    """Give the mean of (outcome - risk)^2."""
    return float(weight @ (case - risk) ** 2)


def calibration_slope(risk: Floats, case: Bools, weight: Floats) -> float:
    """Give b in logit P(case) = a + b logit(risk). Under 1, the risks are too extreme."""
    if not 0 < weight @ case < 1 - 1e-9:
        return np.nan
    used = weight > 0
    risk, case, weight = np.clip(risk[used], _RISK_FLOOR, 1 - _RISK_FLOOR), case[used], weight[used]
    x = np.array([np.ones(len(risk)), np.log(risk / (1 - risk))])
    beta = np.array([np.log(weight @ case / (weight @ ~case)), 0])
    for _ in range(40):
        fitted = 0.5 + 0.5 * np.tanh(beta @ x / 2)
        information = (x * (weight * fitted * (1 - fitted))) @ x.T
        if np.linalg.det(information) < 1e-14:
            break
        step = np.linalg.solve(information, x @ (weight * (case - fitted)))
        beta += step / max(1, np.abs(step).max() / 2)
        if np.abs(step).max() < 1e-5:
            return float(beta[1])
    return np.nan


def net_benefit(risk: Floats, case: Bools, weight: Floats, thresholds: Floats) -> Floats:
    """Give true positives less t / (1 - t) false ones, for each man, acting on risks of t or more.

    Vickers and Elkin (2006).
    """
    passed = np.searchsorted(thresholds, risk, side="right")
    true, false = (
        np.bincount(passed, weight * among, len(thresholds) + 1)[::-1].cumsum()[::-1][1:]
        for among in (case, ~case)
    )
    return np.asarray(true - false * thresholds / (1 - thresholds))
