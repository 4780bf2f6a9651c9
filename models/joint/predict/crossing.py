"""When a man's risk would pass a level, if nothing more were learnt of his PSA."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats
from models.joint.predict import forecast
from models.joint.predict.sampler import Posterior

_STEP_YEARS = 0.25


@dataclass(frozen=True)
class Crossing:
    """Years after `as_of`, or None if the level is not passed within the search."""

    cumulative: float | None
    earliest: float | None
    latest: float | None
    rolling: float | None


def crossing(posterior: Posterior, level: float, horizon: float, within: float) -> Crossing:
    """Find when 1 - S(t), with its 95% limits, and 1 - S(t + horizon) / S(t) first pass a level.

    S(t) is his chance of no recurrence for t more years, averaged over his posterior.
    """
    starts = np.append(np.arange(0, within - 0.005, _STEP_YEARS), within)
    ahead, place = np.unique(np.append(starts, starts + horizon).round(9), return_inverse=True)
    hazard = forecast.cumulative_hazard(posterior, ahead)
    now, later = np.split(place, 2)
    band = forecast.risk(hazard[now])
    free = np.exp(-hazard).mean(axis=1, dtype=float)
    rolling = 1 - free[later] / np.maximum(free[now], np.finfo(float).tiny)
    curves = (band.centre, band.upper, band.lower, rolling)
    return Crossing(*(_first_above(starts, curve, level) for curve in curves))


def _first_above(years: Floats, risk: Floats, level: float) -> float | None:
    if not (risk > level).any():
        return None
    index = int(np.argmax(risk > level))
    span = slice(max(index - 1, 0), index + 1)
    return float(np.interp(level, risk[span], years[span]))
