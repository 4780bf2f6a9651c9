"""The hazard ratio of salvage ADT in a cohort, by every method."""

import numpy as np

from models.cohort.records import Cohort
from models.errors import InputError
from models.interval import Z_95
from models.record import Record
from models.salvage import methods
from models.weights.cumulative import WeightSummary, summarise

FEWEST_TREATED = 10
FEWEST_EVENTS = 5
_WIDEST_ERROR = 5.0


class Ratio(Record):
    """A hazard ratio with its 95% interval, and the same on the log scale."""

    hazard_ratio: float
    lower: float
    upper: float
    log_hazard_ratio: float
    standard_error: float


class SalvageEffect(Record):
    """Each method's estimate, and the marginal model's weights at each man's last contact."""

    naive: Ratio
    two_stage: Ratio
    sequential_stratification: Ratio
    marginal_structural: Ratio | None
    """None if too few candidates for ADT recurred with it, or without it, as under a firm rule."""
    weights_treated: WeightSummary
    weights_untreated: WeightSummary


def salvage_effect(cohort: Cohort, seed: int = 0) -> SalvageEffect:
    """Estimate the effect in a cohort of complete men, or raise `InputError` if it is too small."""
    men = cohort.patients
    for count, fewest, what in (
        (men.treated.sum(), FEWEST_TREATED, "men who had salvage ADT"),
        ((men.recurred & men.treated).sum(), FEWEST_EVENTS, "recurrences after salvage ADT"),
        ((men.recurred & ~men.treated).sum(), FEWEST_EVENTS, "recurrences without salvage ADT"),
        (len(cohort.tests), len(men), "usable PSA results"),
    ):
        if count < fewest:
            raise InputError(f"Too few {what}: the cohort has {count}, and needs {fewest}.")
    curves, spells = methods.Curves.of(cohort), methods.structural_spells(cohort, seed)
    last = spells.take(spells.last)
    comparable = np.bincount(last.on_adt[last.event], minlength=2).min() >= FEWEST_EVENTS
    return SalvageEffect(
        naive=_ratio(methods.naive(cohort, curves)),
        two_stage=_ratio(methods.two_stage(cohort, curves)),
        sequential_stratification=_ratio(methods.sequential_stratification(cohort, curves)),
        marginal_structural=_ratio(methods.marginal_structural(spells)) if comparable else None,
        weights_treated=summarise(last.weight[last.on_adt]),
        weights_untreated=summarise(last.weight[~last.on_adt]),
    )


def _ratio(found: methods.LogRatio) -> Ratio:
    log_ratio, error = found.estimate, found.standard_error
    if not (abs(log_ratio) < _WIDEST_ERROR and error < _WIDEST_ERROR):
        raise InputError(
            "Too few recurrences: treated and untreated men cannot be compared in this cohort."
        )
    ratio, lower, upper = np.exp(log_ratio + error * np.array([0, -Z_95, Z_95])).round(4)
    return Ratio(
        hazard_ratio=ratio,
        lower=lower,
        upper=upper,
        log_hazard_ratio=round(log_ratio, 4),
        standard_error=round(error, 4),
    )
