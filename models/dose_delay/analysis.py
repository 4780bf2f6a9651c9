"""The marginal structural model of Lancia and others.

    logit P(outcome under a course) = b0 + b1 * total dose exposure + b2 * cycles delayed

In Model 1 a cycle's dose exposure is 1 for a cut and otherwise 0. In Model 2 an extra dose is -1.
"""

from dataclasses import dataclass, replace

import numpy as np

from models.arrays import Floats
from models.dose_delay import checks, outcome
from models.dose_delay.courses import Courses, Delivery
from models.dose_delay.results import Cycle, Effects, Intensity
from models.dose_delay.weights import Form, stabilised_weights
from models.weights.cumulative import summarise

_MEAN_WEIGHT_WITHIN = 0.1
_SMALLEST_EFFECTIVE_SHARE = 0.25


@dataclass(frozen=True)
class Analysis:
    """The result, and the figures for each row or patient that lie behind it."""

    effects: Effects
    weight: Floats
    """For each row, up to and including its cycle."""
    totals: dict[str, Floats]
    """Each patient's terms in the outcome model."""


def analyse(
    courses: Courses,
    dose_model: int | None = None,
    form: Form = "sequential",
    delivery: Delivery | None = None,
) -> Analysis:
    """Weight the patients and fit the model. The default is Model 2 if any dose was extra."""
    dose_model = dose_model or (2 if (courses.dose < 0).any() else 1)
    if dose_model == 1:
        courses = replace(courses, dose=np.maximum(courses.dose, 0))
    totals: dict[str, Floats] = {
        "dose": np.bincount(courses.patient, courses.dose).astype(float),
        "delay": np.bincount(courses.patient, courses.delay).astype(float),
    }
    last, notes = courses.last_rows, []
    if (fewer := courses.cycle.max() - courses.cycle[last]).any():
        totals["cycles_fewer"] = fewer.astype(float)
        notes.append(
            f"{(fewer > 0).sum():,} patients had fewer cycles than the longest course, and so "
            "fewer chances of a cut or delay. The model adjusts for that (cycles_fewer), which "
            "is not enough if treatment was stopped for toxicity or for lack of response."
        )
    outcome.require_estimable(totals, courses.outcome)
    for variable in courses.confounders:
        variable.require_variety()

    weights = stabilised_weights(courses)
    final: dict[str, Floats] = {name: w[last] for name, w in weights.by_form.items()}
    fits = {
        name: outcome.odds_ratios(totals, courses.outcome, w)
        for name, w in (final | {"none": np.ones(len(last))}).items()
    }
    weight, spread = weights.by_form[form], summarise(final[form])
    if abs(
        spread.mean - 1
    ) > _MEAN_WEIGHT_WITHIN or spread.effective_sample_size < _SMALLEST_EFFECTIVE_SHARE * len(last):
        notes.append(
            f"The weights are uneven: their mean is {spread.mean:g}, where it should be near 1, "
            f"and the patients count as {spread.effective_sample_size:,.0f}. The estimates may be "
            "biased, and their intervals too narrow."
        )
    exposures = checks.joint_exposures(courses, dose_model)
    effects = Effects(
        odds_ratios=fits[form],
        dose_model=dose_model,
        weights=form,
        patients=len(last),
        outcomes=int(courses.outcome.sum()),
        by_weights=fits,
        final_weights=spread,
        cycles=[
            Cycle(
                cycle=cycle,
                patients=len(rows),
                exposures={name: int(mark[rows].sum()) for name, mark in exposures.items()},
                weights=summarise(weight[rows]),
            )
            for cycle, rows in enumerate(courses.rows_by_cycle, courses.first_cycle)
        ],
        balance=checks.balance(courses, weight),
        never_observed=checks.gaps(courses, exposures),
        received_dose_intensity=_intensity(delivery.totals(courses.patient)) if delivery else None,
        notes=notes + weights.notes,
    )
    return Analysis(effects, weight, totals)


def _intensity(totals: Delivery) -> Intensity:
    lower, median, upper = np.quantile(totals.intensity, [0.25, 0.5, 0.75]).round(4)
    return Intensity(median=median, lower_quartile=lower, upper_quartile=upper)
