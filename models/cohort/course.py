"""Features of a PSA history that a clinician would read off it, with no model."""

import numpy as np

from models.arrays import Bools, Floats
from models.cohort.clinical import PHOENIX_RISE, PSA_TOLERANCE
from models.cohort.records import History

_TELLING_RISE = 1.0
_STEEP_FALL = 1 / 3


def above_nadir(history: History) -> Floats:
    """Give each test's height above the lowest so far. A limit counts as no rise."""
    return np.where(history.below_limit, 0, history.psa - np.minimum.accumulate(history.psa))


def meets_phoenix(history: History) -> Bools:
    """Mark the tests that are at least 2 ng/mL above the lowest so far."""
    return above_nadir(history) >= PHOENIX_RISE - PSA_TOLERANCE


def largest_jump(history: History) -> float:
    """Give the largest factor by which PSA rose from one test to the next and stayed up.

    Only rises of 2 ng/mL or more count, and with none the factor is 1.
    """
    before = history.psa[:-1]
    lowest_since = np.minimum.accumulate(history.psa[::-1])[::-1][1:] + PSA_TOLERANCE
    return float((lowest_since / before)[lowest_since >= before + PHOENIX_RISE].max(initial=1))


def fell_steeply_after_rise(history: History) -> bool:
    """Tell whether PSA rose by 1 ng/mL or more and then fell to a third, as it does on hormones."""
    risen = np.where(above_nadir(history) >= _TELLING_RISE - PSA_TOLERANCE, history.psa, 0)
    return bool((history.psa <= np.maximum.accumulate(risen) * _STEEP_FALL).any())
