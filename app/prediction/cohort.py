"""The risks of a whole cohort, through the same gate as a single man's."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np

from app.prediction.assess import RISING_BEYOND_MODEL, assess
from app.prediction.notices import RefusalError
from app.prediction.served import ServedModel
from models.cohort.records import Cohort
from models.errors import InputError
from models.joint.predict import forecast
from models.joint.predict.sampler import Posterior
from models.parallel import run_each

CURVE_STEPS = 6
T = TypeVar("T")


@dataclass(frozen=True)
class CohortRisk:
    """One man's risk with its interval, or the code of the reason why he has none."""

    patient_id: str
    status: str
    risk: tuple[float, float, float] | None = None
    warnings: tuple[str, ...] = ()
    later_tests: int = 0
    """His tests within the horizon, and how many of them the forecast band held."""
    later_tests_in_band: int = 0
    by_time: tuple[float, ...] = (np.nan,) * CURVE_STEPS
    """His risk at even steps up to the horizon."""


@dataclass(frozen=True)
class Endpoint:
    """When a man's risk first passed a level, and when it was first withheld before that."""

    patient_id: str
    passed_years: float | None
    probability: float | None
    withheld_years: float | None
    last_scored_years: float | None


@dataclass(frozen=True)
class Scorer:
    """Scores the men of a cohort, each from what was known of him at the time."""

    model: ServedModel
    horizon_years: float
    seed: int

    def risks(self, cohort: Cohort, at: float, *, validating: bool = False) -> list[CohortRisk]:
        """Score each man who is at risk at a time. Only validating needs his band and curve."""
        score = partial(self._risk, at=at, validating=validating)
        return self._each(score, cohort.where(cohort.at_risk(at)))

    def endpoints(self, cohort: Cohort, level: float) -> list[Endpoint]:
        """Score each man at each of his tests in turn, until his risk is above a level."""
        return self._each(partial(self._endpoint, level=level), cohort)

    def _each(self, score: Callable[[Cohort, int], T], cohort: Cohort) -> list[T]:
        if cohort.population != (population := self.model.header.population):
            raise InputError(
                f"The model is for {population}, and by initial_adt the cohort is "
                f"{cohort.population}. Give --model a file that was fitted to such men."
            )
        return run_each(partial(score, cohort), range(len(cohort)))

    def _risk(self, cohort: Cohort, index: int, at: float, validating: bool = False) -> CohortRisk:
        men, horizon = cohort.patients, self.horizon_years
        patient = str(men.patient_id[index])
        needed = (men.baseline_psa, men.t_stage, men.gleason, men.salvage_adt_start)
        if np.isnan([column[index] for column in needed]).any():
            return CohortRisk(patient, "missing_field")
        man = cohort.man(index, at)
        try:
            found = assess(
                self.model, man, horizon_years=horizon, seed=self.seed, known_untreated=True
            )
        except RefusalError as refusal:
            return CohortRisk(patient, refusal.errors[0].code)
        codes = tuple(caution.code for caution in found.cautions)
        if not validating:
            return CohortRisk(patient, "ok", found.risk(horizon), codes)
        held = _held_by_band(found.posterior, cohort, index, horizon)
        ahead = np.linspace(0, horizon, CURVE_STEPS + 1)[1:]
        curve = tuple(-np.expm1(-forecast.cumulative_hazard(found.posterior, ahead)).mean(1, float))
        return CohortRisk(patient, "ok", found.risk(horizon), codes, len(held), sum(held), curve)

    def _endpoint(self, cohort: Cohort, index: int, level: float) -> Endpoint:
        men, withheld, scored = cohort.patients, None, None
        patient = str(men.patient_id[index])
        for years in cohort.tests.years[
            cohort.first_test[index] : cohort.first_test[index + 1]
        ].tolist():
            if men.recurred[index] and years >= men.followup[index]:
                break
            found = self._risk(cohort, index, years)
            if found.risk and found.risk[0] > level:
                return Endpoint(patient, years, found.risk[0], withheld, years)
            if found.risk:
                scored = years
            elif found.status == RISING_BEYOND_MODEL.code and withheld is None:
                withheld = years
        return Endpoint(patient, None, None, withheld, scored)


def _held_by_band(posterior: Posterior, cohort: Cohort, index: int, horizon: float) -> list[bool]:
    """Say of each later test whether the band held it. A limit needs the band to go below it."""
    known = posterior.man
    history, later = (
        cohort.man(index, known.as_of + horizon).history,
        slice(len(known.history), None),
    )
    band, psa = forecast.psa(posterior, history.years[later]), history.psa[later]
    return list(map(bool, (band.lower <= psa) & ((psa <= band.upper) | history.below_limit[later])))
