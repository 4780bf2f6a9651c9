"""The risks of a whole cohort, through the same gate as a single man's."""

from copy import copy
from dataclasses import dataclass
from functools import partial
from itertools import compress

import numpy as np

from app.prediction.assess import RISING_BEYOND_MODEL, Assessment, assess_each
from app.prediction.notices import RefusalError
from app.prediction.served import ServedModel
from models.cohort.records import Cohort
from models.errors import InputError
from models.joint.predict import forecast
from models.joint.predict.sampler import Posterior
from models.parallel import run_each, run_in_groups

CURVE_STEPS = 6
_AT_ONCE = 100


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


class Scorer:
    """Scores the men of a cohort, each from what was known of him at the time."""

    def __init__(self, model: ServedModel, horizon_years: float, seed: int) -> None:
        self.model, self.horizon_years, self.seed = copy(model), horizon_years, seed
        self.model.regimes = None  # No risk needs them, and they are slow to send to a worker.

    def risks(self, cohort: Cohort, at: float, *, validating: bool = False) -> list[CohortRisk]:
        """Score each man who is at risk at a time. Only validating needs his band and curve."""
        self._check_suits(cohort)
        cohort = cohort.where(cohort.at_risk(at))
        # Men who are scored together are padded to one number of tests, so like goes with like.
        tests = np.bincount(cohort.tests.man[cohort.tests.years <= at], minlength=len(cohort))
        order = tests.argsort(kind="stable")
        job = partial(self._risks, cohort, validating=validating)
        risks = run_in_groups(job, [(index, at) for index in order.tolist()], _AT_ONCE)
        return [risks[place] for place in order.argsort()]

    def endpoints(self, cohort: Cohort, level: float) -> list[Endpoint]:
        """Score each man at each of his tests in turn, until his risk is above a level."""
        self._check_suits(cohort)
        return run_each(partial(self._endpoint, cohort, level=level), range(len(cohort)))

    def _check_suits(self, cohort: Cohort) -> None:
        if cohort.population != (population := self.model.header.population):
            raise InputError(
                f"The model is for {population}, and by initial_adt the cohort is "
                f"{cohort.population}. Give --model a file that was fitted to such men."
            )
        if "dose" in self.model.header.specification.covariates and cohort.patients.eqd2_gy is None:
            raise InputError(
                "This model has a dose effect, so the cohort needs the column dose_gy."
            )

    def _risks(
        self, cohort: Cohort, cases: list[tuple[int, float]], validating: bool = False
    ) -> list[CohortRisk]:
        """Score some men, each given by his place in the cohort and a time."""
        men, indices = cohort.patients, [index for index, _ in cases]
        needed = (men.baseline_psa, men.t_stage, men.gleason, men.salvage_adt_start)
        known = np.asarray(~np.isnan([column[indices] for column in needed]).any(axis=0))
        found = iter(
            assess_each(
                self.model,
                [cohort.man(*case) for case in compress(cases, known)],
                horizon_years=self.horizon_years,
                seed=self.seed,
                known_untreated=True,
            )
        )
        return [
            self._risk(cohort, index, next(found), validating)
            if complete
            else CohortRisk(str(men.patient_id[index]), "missing_field")
            for index, complete in zip(indices, known, strict=True)
        ]

    def _risk(
        self, cohort: Cohort, index: int, found: Assessment | RefusalError, validating: bool
    ) -> CohortRisk:
        patient, horizon = str(cohort.patients.patient_id[index]), self.horizon_years
        if isinstance(found, RefusalError):
            return CohortRisk(patient, found.errors[0].code)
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
        times = cohort.tests.years[cohort.first_test[index] : cohort.first_test[index + 1]]
        times = times[(times < men.followup[index]) | ~men.recurred[index]].tolist()
        risks = self._risks(cohort, [(index, years) for years in times])
        for years, found in zip(times, risks, strict=True):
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
