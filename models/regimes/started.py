"""What follows if a test prompts ADT: the outcome model's answer, and its observed error."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from models.arrays import Floats, Ints
from models.regimes.outcome import STEP_YEARS, Outcome
from models.regimes.study import Study

RISK, LOST, ON_ADT = range(3)
"""The three outcomes at each time: having recurred, years lost to that, and years on ADT."""
CENSORING_CAP = 20.0


@dataclass(frozen=True)
class Started:
    """One entry for each test that is rising above some threshold."""

    position: Ints
    """Where each row of the visit table is in the arrays below, if it is such a test."""
    expected: Floats
    """(tests, outcomes, times)."""
    residual: Floats
    """Observed less expected, weighted for censoring; 0 unless he did start ADT in time."""
    gradient: Floats
    """(tests, times, coefficients): of the expected years lost."""


def recurring_at(years: Floats, times: Floats) -> Floats:
    """Give the outcomes of men who recur untreated, or never (infinity): (men, outcomes, times)."""
    since = times - years[:, None]
    return np.stack([since >= 0, np.maximum(since, 0), np.zeros_like(since)], axis=1)


def if_started(study: Study, outcome: Outcome, times: Floats) -> Started:
    """Step through time, adding up the model's survival and the weighted surprises in it.

    Until ADT would begin, every man's own course is used as observed. From then on, in each half
    year, R' = R q + w (survived - q), where q is the model's chance of surviving the step and w is
    the censoring weight. With no censoring, R is exactly observed less expected survival.
    """
    visits, men = study.visits, study.visits.patients
    wanted = visits.rising & (visits.level > study.levels[0])
    rows = np.flatnonzero(wanted)
    man, tested = visits.man[rows], visits.years[rows]
    followup, recurred, begin = men.followup[man], men.recurred[man], tested + study.delay
    too_soon = recurred & (followup <= begin)
    seen_from = np.where(study.in_grace[rows] & ~too_soon, men.salvage_adt_start[man], np.inf)
    # Further tests may come before ADT would begin, or be why it did: each hazard allows for them.
    span = visits.years.max() + study.delay + 1
    latest = np.searchsorted(visits.man * span + visits.years, man * span + begin, "right") - 1
    last_row = np.flatnonzero(visits.last)[man]

    expected = recurring_at(np.where(too_soon, followup, np.inf), times)
    residual = np.zeros_like(expected)
    gradient = np.zeros((len(rows), len(times), len(outcome.coefficients)), np.float32)
    free, extra_free = 1.0 * ~too_soon, np.zeros(len(rows))
    area, extra_area = np.zeros(len(rows)), np.zeros(len(rows))
    hazard_gradient, lost_gradient = np.zeros((2, len(rows), len(outcome.coefficients)))
    edges = np.union1d(np.arange(0, times[-1], STEP_YEARS), times)
    for low, high in pairwise(edges):
        now = np.flatnonzero(begin < high)
        start = np.maximum(low, begin[now])
        columns = outcome.course.columns(latest[now], (start + high) / 2, begin[now])
        hazard = outcome.hazard(columns)
        through, within = _step(hazard, high - start)

        extra_area[now] += extra_free[now] * within
        extra_free[now] *= through
        entry, end = np.maximum(np.maximum(low, begin), seen_from), followup.clip(max=high)
        seen = np.flatnonzero((end > entry) & (recurred | (end == high)))
        entry, end = entry[seen], end[seen]
        own = outcome.course.columns(last_row[seen], (entry + high) / 2, seen_from[seen])
        own_through, own_within = _step(outcome.hazard(own), high - entry)
        weight = study.censoring.weight(man[seen], tested[seen], end).clip(max=CENSORING_CAP)
        extra_area[seen] += weight * (end - entry - own_within)
        extra_free[seen] += weight * ((~recurred | (followup > high))[seen] - own_through)

        columns *= (hazard * (high - start))[:, None]
        lost_gradient[now] += (free[now] * within)[:, None] * (hazard_gradient[now] + columns / 2)
        hazard_gradient[now] += columns
        area[now] += free[now] * within
        free[now] *= through
        for t in np.flatnonzero(times == high):
            modelled = np.column_stack([1 - free, np.maximum(high - begin, 0) - area, area])
            expected[~too_soon, :, t] = modelled[~too_soon]
            residual[:, :, t] = np.column_stack([-extra_free, -extra_area, extra_area])
            gradient[:, t] = lost_gradient
    return Started(wanted.cumsum() - 1, expected, residual, gradient)


def _step(hazard: Floats, years: Floats) -> tuple[Floats, Floats]:
    """Give the chance of getting through a step, and the mean time spent in it."""
    falls = -np.expm1(-hazard * years)
    return 1 - falls, falls / hazard
