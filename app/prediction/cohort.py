"""The risks of a whole cohort at one time, through the same gate as a single man's."""

from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed

from app.prediction import eligibility
from app.prediction.assess import assess
from app.prediction.notices import RefusalError
from app.prediction.predict import DECIMALS
from app.prediction.served import ServedModel
from models.cohort.records import Cohort
from models.joint.predict import forecast

_MEN_IN_A_JOB = 250
_WORTH_PROCESSES = 1000


@dataclass(frozen=True)
class CohortRisk:
    """One man's risk with its interval, or the code of the reason why he has none."""

    patient_id: str
    status: str
    risk: tuple[float, float, float] | None = None
    warnings: tuple[str, ...] = ()


def cohort_risks(
    model: ServedModel, cohort: Cohort, *, at: float, horizon_years: float, seed: int
) -> list[CohortRisk]:
    """Score each man at risk at a time, from what was known of him then."""
    if errors := eligibility.wrong_population(cohort.population, model.header.population):
        raise RefusalError(errors)
    men = cohort.where(cohort.at_risk(at))
    job = np.arange(len(men)) // _MEN_IN_A_JOB
    scored = Parallel(-1 if len(men) >= _WORTH_PROCESSES else 1)(
        delayed(_score_all)(model, men.where(job == number), at, horizon_years, seed)
        for number in np.unique(job)
    )
    return [risk for part in scored for risk in part]


def _score_all(
    model: ServedModel, cohort: Cohort, at: float, horizon_years: float, seed: int
) -> list[CohortRisk]:
    men = cohort.patients
    unknown = np.isnan(men.baseline_psa + men.t_stage + men.gleason + men.salvage_adt_start)
    risks = []
    for index, patient in enumerate(men.patient_id.tolist()):
        if unknown[index]:
            risks.append(CohortRisk(patient, "missing_field"))
            continue
        man = cohort.man(index, at)
        try:
            found = assess(model, man, horizon_years=horizon_years, seed=seed, known_untreated=True)
        except RefusalError as refusal:
            risks.append(CohortRisk(patient, refusal.errors[0].code))
            continue
        band = forecast.risk(forecast.cumulative_hazard(found.posterior, np.array([horizon_years])))
        mean, lower, upper = np.round([band.centre, band.lower, band.upper], DECIMALS)[
            :, 0
        ].tolist()
        codes = tuple(caution.code for caution in found.cautions)
        risks.append(CohortRisk(patient, "ok", (mean, lower, upper), codes))
    return risks
