"""Each man's risk curve, from the same posterior as his risk."""

from dataclasses import dataclass

import numpy as np

from app.prediction.assess import assess
from app.prediction.cohort import CohortRisk, Scorer, _held_by_band
from app.prediction.notices import RefusalError
from models.cohort.records import Cohort
from models.joint.predict import forecast

STEPS = 6


@dataclass(frozen=True)
class CurveRisk(CohortRisk):
    """A risk, with his mean risk at even steps up to the horizon."""

    by_time: tuple[float, ...] = ()


class CurveScorer(Scorer):
    """Scores complete men, and keeps their curves."""

    def _risk(self, cohort: Cohort, index: int, at: float) -> CohortRisk:
        patient, horizon = str(cohort.patients.patient_id[index]), self.horizon_years
        man = cohort.man(index, at)
        try:
            found = assess(
                self.model, man, horizon_years=horizon, seed=self.seed, known_untreated=True
            )
        except RefusalError as refusal:
            return CohortRisk(patient, refusal.errors[0].code)
        held = _held_by_band(found.posterior, cohort, index, horizon)
        hazard = forecast.cumulative_hazard(found.posterior, np.linspace(0, horizon, STEPS + 1)[1:])
        curve = tuple(-np.expm1(-hazard).mean(axis=1, dtype=float))
        codes = tuple(caution.code for caution in found.cautions)
        return CurveRisk(patient, "ok", found.risk(horizon), codes, len(held), sum(held), curve)


def curve_of(man: CohortRisk) -> tuple[float, ...]:
    """Give a man's curve, or NaN if he has none."""
    return man.by_time if isinstance(man, CurveRisk) else (np.nan,) * STEPS
