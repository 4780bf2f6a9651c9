"""Stabilised weights for a joint exposure, in the two forms of Lancia and others.

Each cycle has its own models. The numerator knows past exposure, and the denominator the
confounders too. `sequential` (equation 6) is P(dose) P(delay | dose). `joint` (equation 5) is one
model for the pair, in which dose and delay each have their own slopes and a constant odds ratio.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from models.arrays import Floats, Ints
from models.dose_delay import logit
from models.dose_delay.courses import Courses
from models.errors import InputError
from models.weights.cumulative import SMALLEST_CHANCE, cumulative_weights

Form = Literal["sequential", "joint"]
_RIDGE = 1e-4
"""Too small to move an estimate, it keeps coefficients finite under separation."""
_TOO_MANY_FOR_CHANCE = 10


@dataclass(frozen=True)
class Weights:
    """Each row's weight up to and including its cycle, in each form."""

    by_form: dict[Form, Floats]
    notes: list[str]


def stabilised_weights(courses: Courses) -> Weights:
    """Fit the exposure models. Refuse an exposure that the confounders settle completely."""
    chances, notes = np.ones((2, len(courses.patient), 2)), []
    for cycle, rows in enumerate(courses.rows_by_cycle):
        dose, delay, past = courses.dose[rows], courses.delay[rows], courses.past_exposure(cycle)
        known = np.column_stack([past, courses.known_confounders(cycle)])
        sides = []
        for side, x in enumerate(map(logit.independent, (past, known))):
            with_dose = logit.independent(np.column_stack([x, dose == 1, dose == -1]))
            models = {"dose": _multinomial(dose, x), "delay": _multinomial(delay, with_dose)}
            chances[side, rows, 0] = np.prod([_of_what_happened(*m) for m in models.values()], 0)
            chances[side, rows, 1] = _of_what_happened(*_pair(dose, delay, x))
            sides.append(models)
        for name, (category, by_past) in sides[0].items():
            number = cycle + courses.first_cycle
            notes += _separation(name, number, category, by_past, sides[1][name][1])
    sequential, joint = cumulative_weights(chances[1], courses.patient, chances[0]).T
    return Weights({"sequential": sequential, "joint": joint}, notes)


def _multinomial(exposure: Ints, x: Floats) -> tuple[Ints, Floats]:
    seen, category = np.unique(exposure, return_inverse=True)
    return category, _chances([(1.0 * (seen == level), x) for level in seen[1:]], category)


def _pair(dose: Ints, delay: Ints, x: Floats) -> tuple[Ints, Floats]:
    seen, category = np.unique(2 * dose + delay, return_inverse=True)
    doses, delays = np.divmod(seen, 2)
    terms = [(1.0 * (doses == level), x) for level in np.unique(doses)[1:]]
    if np.ptp(delays):
        terms += [(score * delays, np.ones((len(x), 1))) for score, _ in terms]
        terms.append((1.0 * delays, x))
    return category, _chances(terms, category)


def _chances(terms: list[logit.Term], category: Ints) -> Floats:
    return (
        logit.fit(terms, category, ridge=_RIDGE).chances if terms else np.ones((1, len(category)))
    )


def _of_what_happened(category: Ints, chances: Floats) -> Floats:
    return chances[category, np.arange(len(category))]


def _separation(
    name: str, cycle: int, category: Ints, by_past: Floats, chances: Floats
) -> list[str]:
    """Judge only what the confounders add: a cut that is never undone needs no weight."""
    perfect = (chances.argmax(axis=0) == category).all()
    if perfect and (by_past.argmax(axis=0) != category).sum() >= _TOO_MANY_FOR_CHANCE:
        raise InputError(
            f"In cycle {cycle} the confounders and other exposures predict every patient's {name} "
            "perfectly (separation). No like patients were treated differently, so no weights can "
            "recover its effect. Check that no confounder merely records the decision, and that "
            f"there are not too many confounders for {len(category):,} patients."
        )
    certain = _of_what_happened(category, chances) > 1 - SMALLEST_CHANCE
    ruled_out = (chances < SMALLEST_CHANCE**2) | (certain & (chances < SMALLEST_CHANCE))
    if not (count := (ruled_out & (by_past > SMALLEST_CHANCE)).any(axis=0).sum()):
        return []
    return [
        f"In cycle {cycle}, {count:,} of {len(category):,} patients had almost no chance of some "
        f"other {name} exposure (partial separation). Weights cannot stand in for them."
    ]
