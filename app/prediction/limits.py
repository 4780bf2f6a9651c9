"""Where a man lies outside what the model learnt from: flagged when near, refused when far."""

from collections.abc import Iterator

from app.prediction.notices import Caution, Error
from models.cohort.clinical import DAYS_PER_YEAR, PHOENIX_RISE
from models.cohort.covariates import GLEASON_GROUPS, STAGE_GROUPS
from models.cohort.records import Man
from models.joint.header import Header

LOWEST_DOSE, HIGHEST_DOSE = 55, 85
_STALE_YEARS, _TOO_STALE_YEARS = 366.5 / DAYS_PER_YEAR, 731.5 / DAYS_PER_YEAR
_FAR_PSA_RATIO = 4
_FAR_DOSE_GY = 8
_FAR_YEARS = 5


def check(header: Header, man: Man, horizon_years: float) -> Iterator[Caution | Error]:
    """Yield every way in which the man, or the question, is beyond the model."""
    yield from _baseline(header, man)
    yield from _dose(header, man)
    yield from _history(header, man)
    reach, end = header.training.followup_years, man.as_of + horizon_years
    if end > reach:
        yield _beyond(
            "beyond_followup",
            "horizon_years",
            f"This looks ahead to {end:.1f} years after radiotherapy, and few of the men behind "
            f"this model were followed past {reach:g} years",
            far=end > reach + _FAR_YEARS,
        )


def _beyond(code: str, field: str, fact: str, *, far: bool) -> Caution | Error:
    if far:
        return Error(code=code, field=field, message=f"{fact}, so no risk can be given.")
    return Caution(code=code, severity="warning", message=f"{fact}, so the result is less sure.")


def _baseline(header: Header, man: Man) -> Iterator[Caution | Error]:
    psa, seen = man.baseline.psa, header.training.baseline_psa
    if not seen.low <= psa <= seen.high:
        yield _beyond(
            "outside_training_range",
            "baseline_psa",
            f"A PSA of {psa:g} before treatment is outside the range of the men behind this model "
            f"({seen.low:g} to {seen.high:g} ng/mL)",
            far=not seen.low / _FAR_PSA_RATIO <= psa <= seen.high * _FAR_PSA_RATIO,
        )
    groups = {
        "t_stage": STAGE_GROUPS[man.baseline.t_stage],
        "gleason": GLEASON_GROUPS[man.baseline.gleason],
    }
    for field, group in groups.items():
        if group not in header.training.groups:
            fact = f"Too few of the men behind this model had {group} cancer"
            yield _beyond("outside_training_range", field, fact, far=True)


def _dose(header: Header, man: Man) -> Iterator[Caution | Error]:
    dose, seen = man.baseline.eqd2_gy, header.training.eqd2_gy
    if dose is None:
        if "dose" in header.specification.covariates:
            message = "This model needs the total dose of radiotherapy."
            yield Error(code="missing_field", field="dose_gy", message=message)
    elif not LOWEST_DOSE <= round(dose, 6) <= HIGHEST_DOSE:
        message = (
            f"This model is for doses equal to {LOWEST_DOSE} to {HIGHEST_DOSE} Gy in 2 Gy "
            f"fractions, and this one equals {dose:.1f} Gy. Check the dose and the number of "
            "fractions."
        )
        yield Error(code="dose_out_of_range", field="dose_gy", message=message)
    elif seen and not seen.low <= dose <= seen.high:
        yield _beyond(
            "outside_training_range",
            "dose_gy",
            f"A dose equal to {dose:.1f} Gy in 2 Gy fractions is outside the range of the men "
            f"behind this model ({seen.low:g} to {seen.high:g} Gy)",
            far=not seen.low - _FAR_DOSE_GY <= dose <= seen.high + _FAR_DOSE_GY,
        )


def _history(header: Header, man: Man) -> Iterator[Caution | Error]:
    history = man.history
    if not len(history):
        message = (
            "There is no PSA result from after radiotherapy, so this is only the average for men "
            "who were alike before treatment. A PSA test could change it greatly, either way."
        )
        yield Caution(code="no_psa", severity="warning", message=message)
        return
    if history.below_limit[-1] and history.psa[-1] > PHOENIX_RISE:
        message = (
            f"The latest PSA is given as <{history.psa[-1]:g}. That looks like the top of a normal "
            "range, and could hide a rise. Give the result itself."
        )
        yield Error(code="psa_limit_too_high", field="psa", message=message)
    gap = man.as_of - history.years[-1]
    if gap > _TOO_STALE_YEARS:
        message = (
            "The last PSA test is more than 2 years old, so no risk can be given. Please have a "
            "new test and add its result."
        )
        yield Error(code="stale_psa", field="psa", message=message)
    elif gap > _STALE_YEARS:
        message = "The last PSA test is more than a year old. A new test could change this result."
        yield Caution(code="stale_psa", severity="warning", message=message)
    highest, seen = history.psa.max(), header.training.highest_psa
    if highest > seen:
        yield _beyond(
            "outside_training_range",
            "psa",
            f"A PSA of {highest:g} is higher than nearly any among the men behind this model",
            far=highest > seen * _FAR_PSA_RATIO,
        )
