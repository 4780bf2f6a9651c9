"""From a request's calendar dates to the man that the model sees, and back."""

import datetime
from collections.abc import Iterator
from dataclasses import dataclass

from app.prediction.notices import Caution, Error, RefusalError
from app.prediction.psa_test import history_of
from app.prediction.request import PredictionRequest, PsaTest
from app.reading import dates, values
from models.cohort.clinical import DAYS_PER_YEAR, eqd2
from models.cohort.records import Baseline, Man


@dataclass(frozen=True)
class Timeline:
    """A man in model time, with the tests that were kept and a word on those that were not."""

    man: Man
    radiotherapy_end: datetime.date
    as_of: datetime.date
    tests: list[PsaTest]
    cautions: list[Caution]
    initial_adt: bool


def years_after(start: datetime.date, years: float) -> datetime.date:
    """Give the day that falls a number of years after another."""
    return start + datetime.timedelta(days=round(years * DAYS_PER_YEAR))


def timeline(request: PredictionRequest) -> Timeline:
    """Lay a request out in time, or raise `RefusalError` if it contradicts itself."""
    start, given = request.radiotherapy_end, request.psa
    as_of = request.as_of or min(
        max([datetime.date.today(), start, *(test.date for test in given)]), dates.latest_today()
    )
    if errors := list(_contradictions(request, as_of)):
        raise RefusalError(errors)

    since = [test for test in given if test.date >= start]
    tests = history_of(since, start)
    columns = zip(tests.years.tolist(), tests.psa.tolist(), tests.below_limit.tolist(), strict=True)
    kept = [PsaTest(date=years_after(start, t), value=v, below_limit=b) for t, v, b in columns]
    baseline = Baseline(
        psa=request.baseline_psa,
        t_stage=request.t_stage,
        gleason=request.gleason or values.GLEASON_OF_GRADE_GROUP[request.grade_group or 0],
        eqd2_gy=None if request.dose_gy is None else eqd2(request.dose_gy, request.fractions),
    )
    man = Man(baseline, tests, (as_of - start).days / DAYS_PER_YEAR)
    cautions = list(_set_aside(len(given), since, len(kept)))
    return Timeline(man, start, as_of, kept, cautions, bool(request.initial_adt))


def _contradictions(request: PredictionRequest, as_of: datetime.date) -> Iterator[Error]:
    if as_of > dates.latest_today():
        yield Error(code="date_in_future", field="as_of", message="This date is in the future.")
    if request.radiotherapy_end > as_of:
        message = f"Radiotherapy must have ended by the day of the prediction, {as_of}."
        yield Error(code="radiotherapy_not_ended", field="radiotherapy_end", message=message)
    for index, test in enumerate(request.psa):
        if test.date > as_of:
            message = f"The test on {test.date} is after the day of the prediction, {as_of}."
            yield Error(code="psa_after_as_of", field=f"psa.{index}.date", message=message)
    gleason, group = request.gleason, request.grade_group
    if gleason is None and group is None:
        message = "A Gleason score or a grade group is required."
        yield Error(code="missing_field", field="gleason", message=message)
    if gleason and group and not values.grades_agree(gleason, group):
        message = "The grade group does not agree with the Gleason score."
        yield Error(code="invalid_value", field="grade_group", message=message)
    if request.fractions and request.dose_gy is None:
        message = "The total dose is required with a number of fractions."
        yield Error(code="missing_field", field="dose_gy", message=message)


def _set_aside(given: int, since: list[PsaTest], kept: int) -> Iterator[Caution]:
    if early := given - len(since):
        count = "1 PSA result" if early == 1 else f"{early} PSA results"
        message = f"{count} from before radiotherapy ended did not count towards this result."
        yield Caution(code="psa_before_radiotherapy_end", severity="info", message=message)
    if kept < len(since) and kept < len(set(since)):
        message = "Where there were different PSA results on one day, the higher was used."
        yield Caution(code="psa_same_day", severity="warning", message=message)
