"""Features of a PSA history that a clinician would read off it, with no model."""

from itertools import takewhile
from operator import gt
from typing import Literal

import numpy as np

from models.arrays import Bools, Ints
from models.cohort.clinical import PHOENIX_RISE, PSA_TOLERANCE
from models.cohort.records import History

_TELLING_RISE = 1.0
_STEEP_FALL = 1 / 3
_FALLING_BY_YEARS, _FALLEN_BY_YEARS = 0.24, 0.4
"""Any three calendar months, and any five."""
_DOUBLING_YEARS = 2.0
FEWEST_FOR_DOUBLING = 3
_EARLY_FAILURE_YEARS = 1.5
_BOUNCE_RISE = (0.2, 3.0)
_BOUNCE_STARTS = (0.5, 2.0)
_BOUNCE_OVER_BY = 2.5


def risen_tellingly(history: History) -> Bools:
    """Mark the tests that are at least 1 ng/mL above the lowest so far."""
    return history.above_nadir >= _TELLING_RISE - PSA_TOLERANCE


def meets_phoenix(history: History) -> Bools:
    """Mark the tests that are at least 2 ng/mL above the lowest so far."""
    return history.above_nadir >= PHOENIX_RISE - PSA_TOLERANCE


def doubled_in_a_climb(history: History) -> bool:
    """Tell whether the last two or more tests each rose, to twice the level and by 0.3 ng/mL."""
    rises = _rises_in_a_row(history)
    latest, start = history.psa[-1] + PSA_TOLERANCE, history.psa[-1 - rises]
    return bool(rises >= 2 and latest >= max(2 * start, start + 0.3))


def climbing_fast(history: History, rises: int) -> bool:
    """Tell whether PSA rose so many times running, and lately doubles in under 15 months."""
    if _rises_in_a_row(history) < rises:
        return False
    doublings = np.log2(history.psa[-1] / history.psa[-3])
    return bool(history.years[-1] - history.years[-3] < 1.25 * doublings)


def doubled_lately(history: History) -> bool:
    """Tell whether the latest PSA is twice his lowest of late, and 0.5 ng/mL above it."""
    latest, lowest = history.psa[-1] + PSA_TOLERANCE, _lowest_of_late(history)
    return bool(latest >= max(2 * lowest, lowest + 0.5) and not history.below_limit[-1])


def tripled_lately(history: History) -> bool:
    """Tell whether the latest PSA is three times his lowest of late."""
    return bool(history.psa[-1] + PSA_TOLERANCE >= 3 * _lowest_of_late(history))


def _lowest_of_late(history: History) -> float:
    """Look back two years, or over the latest unbroken run of rises."""
    since = history.years.searchsorted(history.years[-1] - _DOUBLING_YEARS - 1 / 12)
    return float(min(*history.psa[since:].tolist(), history.psa[-1 - _rises_in_a_row(history)]))


def not_below_baseline(history: History, baseline_psa: float) -> bool:
    """Tell whether the latest PSA is as high as before treatment, when it should be falling."""
    due = history.years[-1] >= _FALLING_BY_YEARS and not history.below_limit[-1]
    return bool(due and history.psa[-1] + PSA_TOLERANCE >= baseline_psa)


def rose_through_treatment(history: History, baseline_psa: float) -> bool:
    """Tell whether even his lowest PSA is 2 ng/mL above that before, which Phoenix cannot see."""
    if history.years[-1] < _FALLEN_BY_YEARS or not not_below_baseline(history, baseline_psa):
        return False
    return bool(history.psa.min() + PSA_TOLERANCE >= baseline_psa + PHOENIX_RISE)


def _rises_in_a_row(history: History) -> int:
    backwards = history.psa[::-1].tolist()
    return sum(takewhile(bool, map(gt, backwards, backwards[1:])))


def largest_jump(history: History) -> float:
    """Give the largest factor by which PSA rose from one test to the next and stayed up.

    Only rises of 2 ng/mL or more count, and with none the factor is 1. A test that had just
    dipped by over 1.4 times counts as if it had dipped by that much, since it may be a stray.
    """
    before = history.psa[:-1]
    lowest_since = np.minimum.accumulate(history.psa[::-1])[::-1][1:] + PSA_TOLERANCE
    steadied = np.maximum(before, np.append(0, history.psa)[: len(before)] / 1.4)
    return float((lowest_since / steadied)[lowest_since >= before + PHOENIX_RISE].max(initial=1))


def fell_steeply_after_rise(history: History) -> bool:
    """Tell whether PSA rose by 1 ng/mL or more and then fell to a third, as it does on hormones."""
    risen = np.where(risen_tellingly(history), history.psa, 0)
    return bool((history.psa <= np.maximum.accumulate(risen) * _STEEP_FALL).any())


def nadir(history: History) -> int:
    """Find the last test at his lowest PSA. `<0.1` is lower than 0.1."""
    return int(np.lexsort((-history.years, ~history.below_limit, history.psa))[0])


def doubling_tests(history: History) -> Ints:
    """Find the detectable tests from the nadir on, within two years of the latest."""
    since = np.arange(len(history)) >= nadir(history)
    recent = history.years >= history.years[-1] - _DOUBLING_YEARS - 1 / 365
    return np.flatnonzero(since & recent & ~history.below_limit)


def doubling_years(history: History, tests: Ints) -> float | None:
    """Give ln 2 over the least-squares slope of ln PSA, or None if PSA is not rising."""
    slope = float(np.polyfit(history.years[tests], np.log(history.psa[tests]), 1)[0])
    return float(np.log(2) / slope) if slope > PSA_TOLERANCE else None


def eau_high_risk(failure_years: float, gleason: int) -> bool:
    """Tell whether a biochemical failure came within 18 months, or with grade group 4 or 5."""
    return failure_years <= _EARLY_FAILURE_YEARS + 1 / 365 or gleason >= 8


def bounce(history: History) -> tuple[Literal["possible", "fell_back"], int] | None:
    """Say whether his latest rise has the size and timing of a bounce, and find its peak.

    That is a rise of 0.2 to 3 ng/mL, first seen 6 to 24 months after radiotherapy. One that has
    not fallen back by 30 months no longer counts.
    """
    rise = history.above_nadir
    raised = rise >= _BOUNCE_RISE[0] - PSA_TOLERANCE
    starts = np.flatnonzero(raised[1:] & ~raised[:-1]) + 1
    if not len(starts):
        return None
    start, end = int(starts[-1]), int(np.flatnonzero(raised)[-1])
    peak = start + int(rise[start : end + 1].argmax())
    timely = _BOUNCE_STARTS[0] <= history.years[start] <= _BOUNCE_STARTS[1]
    if not timely or rise[peak] > _BOUNCE_RISE[1] + PSA_TOLERANCE:
        return None
    if (history.psa[end + 1 :] < history.psa[start - 1] + _BOUNCE_RISE[0]).any():
        return "fell_back", peak
    return ("possible", peak) if history.years[-1] <= _BOUNCE_OVER_BY else None
