"""Cox regression on spells, with weights, strata and sandwich errors.

The libraries that offer all three together take seconds on the data that this does in milliseconds.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from models.arrays import Floats, Ints
from models.errors import InputError
from models.survival.spells import Spells

_RIDGE = 1e-4
"""Keeps the estimate finite for a covariate that never varies, or that separates the events."""
_STRATUM_YEARS = 128.0
_LONGEST_STEP = 2.0


@dataclass(frozen=True)
class Cox:
    """A fit, with Breslow's baseline hazard for covariates at `centre`."""

    coefficients: Floats
    covariance: Floats
    """The sandwich estimate, with each man as one cluster."""
    centre: Floats
    event_times: Floats
    hazard_jumps: Floats
    expected: Floats
    """The events that the fit expects of each spell, times its weight."""

    def risk(self, x: Floats, start: float, stop: float) -> Floats:
        """Give the chance of an event in (start, stop] for men at risk at the start."""
        hazard = self.hazard_jumps[(self.event_times > start) & (self.event_times <= stop)].sum()
        return np.asarray(-np.expm1(-hazard * np.exp((x - self.centre) @ self.coefficients)))


def fit_cox(
    spells: Spells, x: Floats, stratum: Ints | None = None, offset: Floats | float = 0
) -> Cox:
    """Maximise the weighted partial likelihood, with Breslow's rule for ties.

    `x` and `offset` have a row for each spell, and the spells may be in any order.
    """
    if not spells.event.any():
        raise InputError("There are no recurrences to fit a Cox model to.")
    # Strata are laid end to end on one time axis, so that their risk sets never meet.
    shift = 0 if stratum is None else stratum * _STRATUM_YEARS
    start, stop, weight, event = (
        spells.start + shift,
        spells.stop + shift,
        spells.weight,
        spells.event,
    )
    times, when = np.unique(stop[event], return_inverse=True)
    events = np.bincount(when, weight[event])
    enter, leave = np.searchsorted(times, [start, stop], side="right")
    rows = np.arange(len(spells))
    changes = sparse.csr_array(
        (np.repeat([1.0, -1.0], len(rows)), (np.append(enter, leave), np.tile(rows, 2))),
        shape=(len(times) + 1, len(rows)),
    )

    def over_spell(jumps: Floats) -> Floats:
        total = np.cumulative_sum(jumps, axis=0, include_initial=True)
        return np.asarray(total[leave] - total[enter])

    centre = x.mean(axis=0)
    x, beta = x - centre, np.zeros(x.shape[1])
    for _ in range(60):
        rate = weight * np.exp(x @ beta + offset)
        at_risk = (changes @ rate).cumsum()[:-1]
        mean = (changes @ (rate[:, None] * x)).cumsum(axis=0)[:-1] / at_risk[:, None]
        jumps = events / at_risk
        expected = rate * over_spell(jumps)
        information = (x.T * expected) @ x - (mean.T * events) @ mean + _RIDGE * np.eye(len(beta))
        step = np.linalg.solve(information, (weight * event - expected) @ x - _RIDGE * beta)
        if (size := np.abs(step).max()) < 1e-7:
            break
        beta = beta + step * min(1, _LONGEST_STEP / size)

    score = rate[:, None] * over_spell(mean * jumps[:, None]) - expected[:, None] * x
    score[event] += weight[event, None] * (x[event] - mean[when])
    by_man = sparse.csr_array((np.ones(len(rows)), (spells.man, rows))) @ score
    influence = np.linalg.solve(information, by_man.T)
    return Cox(beta, influence @ influence.T, centre, times, jumps, expected)
