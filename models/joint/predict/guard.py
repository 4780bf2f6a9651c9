"""Noticing when a man's recent PSAs have risen beyond what the model can follow.

The model's heavy-tailed errors explain a jump or a late rise as stray readings, and then give him
the low risk of a man whose PSA is stable. Such a risk must never be shown.

Residuals here are posterior means in units of the t scale. docs/methods.md gives the rule in words.
"""

from enum import Enum
from itertools import accumulate

import numpy as np

from models.arrays import Floats
from models.cohort import course
from models.cohort.clinical import PSA_TOLERANCE, log_psa, psa_from_log
from models.cohort.records import History
from models.joint.predict.sampler import SAMPLES, Posterior

REASSURING_RISK = 0.1
_LONGEST_RUN = 6
_FURTHEST_WEIGHED = 8
_HARDLY_HIGHER = 1.1
_DOUBTED_RISES = {"parametric": 3, "takeoff": 5}
"""A curve that can take off follows a climb, so only a long one casts doubt on its low risk."""


class Pattern(Enum):
    """How the latest PSAs sit against the model's curve for him."""

    FOLLOWED = "followed"
    HIGH = "high"
    """Well above the curve, but too small a rise in ng/mL to withhold his risk."""
    BEYOND = "beyond"


def pattern(posterior: Posterior) -> Pattern:
    """Judge whether the model's risk for this man can be shown."""
    history, population = posterior.man.history, posterior.population
    # A limit as high as "<5" does not disprove the rise before it.
    if len(history) and history.below_limit[-1]:
        telling = ~history.below_limit | (history.psa < history.psa.min() + 1)
        history = history.until(history.years[telling].max())
    if not len(history) or history.below_limit[-1]:
        return Pattern.FOLLOWED
    basis = population.specification.trajectory.level(history.years)
    curve = basis @ posterior.effects.sum(axis=1) / SAMPLES
    residual = (log_psa(history.psa) - curve) / population.typical.error_scale[0]
    residual = np.where(history.below_limit, np.minimum(residual, 0), residual)

    run = _latest_run(residual)
    departed = run > 3.5 and residual[-1] > 1.5
    if departed and _too_large(posterior, history, residual, psa_from_log(curve[-1])):
        return Pattern.BEYOND
    doubted = _doubted_risk(posterior, history, run)
    if doubted and _three_year_risk(posterior) < doubted:
        return Pattern.BEYOND
    return Pattern.HIGH if departed else Pattern.FOLLOWED


def _too_large(posterior: Posterior, history: History, residual: Floats, fitted: Floats) -> bool:
    """Tell whether a departure from his curve is large enough, in ng/mL, to withhold his risk."""
    # The curve can lie below his nadir, as it does when every one of his tests is high.
    rise = history.psa[-1] - min(history.psa.min(), fitted) + PSA_TOLERANCE
    if len(residual) > 1 and residual[-2:].min() > 2:
        return bool(rise >= 0.3)
    return bool(rise >= 1) and not _weighed_as_takeoff(posterior, residual[-1])


def _doubted_risk(posterior: Posterior, history: History, run: float) -> float:
    """Give the risk below which a rise this plain makes the model's answer unsafe; or 0."""
    climbing = course.doubled_in_a_climb(history)
    unfallen = course.rose_through_treatment(history, posterior.man.baseline.psa)
    plain = unfallen or (climbing and _flattened(posterior, history))
    if not course.meets_phoenix(history)[-1]:
        return REASSURING_RISK if plain or (climbing and run > 2.5) else 0
    jump = course.largest_jump(history)
    if jump >= 5:
        return 2 * REASSURING_RISK
    doubted = jump >= 3 or run > (2 if climbing else 3) or _tripled(posterior, history)
    return REASSURING_RISK if doubted or plain else 0


def _weighed_as_takeoff(posterior: Posterior, residual: float) -> bool:
    """Tell whether one high PSA was weighed as a possible take-off, and gave a high risk."""
    return (
        posterior.population.specification.trajectory.kind == "takeoff"
        and residual < _FURTHEST_WEIGHED
        and _three_year_risk(posterior) >= 2 * REASSURING_RISK
    )


def _tripled(posterior: Posterior, history: History) -> bool:
    """Stand in for the residuals, of which a steady climb or a spline leaves few."""
    kind = posterior.population.specification.trajectory.kind
    doubted = kind == "spline" or course.climbing_fast(history, _DOUBTED_RISES[kind])
    return doubted and course.tripled_lately(history)


def _flattened(posterior: Posterior, history: History) -> bool:
    """Tell whether a spline takes a rise of 1 ng/mL for a bend, and is hardly higher in a year."""
    trajectory = posterior.population.specification.trajectory
    if trajectory.kind != "spline" or not course.risen_tellingly(history)[-1]:
        return False
    ahead = trajectory.level(history.years[-1:] + 1) @ posterior.effects.mean(axis=1)
    return bool(psa_from_log(ahead[0]) < _HARDLY_HIGHER * history.psa[-1])


def _latest_run(residual: Floats) -> float:
    """Give the largest sum of the last k residuals over sqrt(k)."""
    sums = accumulate(residual[::-1][:_LONGEST_RUN].tolist())
    return float(max(total / k**0.5 for k, total in enumerate(sums, 1)))


def _three_year_risk(posterior: Posterior) -> float:
    return 1 - float(np.exp(-posterior.usual_hazard).mean())
