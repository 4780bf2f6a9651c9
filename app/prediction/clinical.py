"""The clinical section: nadir, Phoenix, doubling time, EAU group and bounce."""

import numpy as np

from app.prediction.notices import RefusalError
from app.prediction.request import PredictionRequest
from app.prediction.sections import Bounce, Clinical, DoublingTime, Phoenix
from app.prediction.timeline import Timeline, timeline
from models.cohort import course
from models.cohort.clinical import PHOENIX_RISE

_NO_TESTS = Clinical(
    nadir=None,
    phoenix=Phoenix(met=False, date=None, met_by_latest=False, threshold=None),
    doubling_time=DoublingTime(status="too_few_tests"),
    eau_risk_group=None,
    bounce=None,
)


def findings(line: Timeline) -> Clinical:
    """Read the clinical section off a man's tests."""
    history, tests = line.man.history, line.tests
    if not tests:
        return _NO_TESTS
    nadir, met = tests[course.nadir(history)], course.meets_phoenix(history)
    failure = int(np.argmax(met)) if met.any() else None
    high = failure is not None and course.eau_high_risk(
        history.years[failure], line.man.baseline.gleason
    )
    # The rise as hormones wear off has a bounce's size and timing, but does not fall back.
    bounce = None if line.initial_adt else course.bounce(history)
    return Clinical(
        nadir=nadir,
        phoenix=Phoenix(
            met=failure is not None,
            date=None if failure is None else tests[failure].date,
            met_by_latest=bool(met[-1]),
            threshold=round(nadir.value + PHOENIX_RISE, 6),
        ),
        doubling_time=_doubling_time(line),
        eau_risk_group=None if failure is None else "high" if high else "low",
        bounce=Bounce(status=bounce[0], peak=tests[bounce[1]]) if bounce else None,
    )


def without_risk(request: PredictionRequest) -> Clinical | None:
    """Give the section for a man who gets no risk, unless its rules would mislead him.

    After surgery, on salvage hormones or with known disease, "Phoenix not met" is no comfort.
    """
    if request.prostatectomy or request.salvage_adt or request.spread or request.recurred:
        return None
    try:
        return findings(timeline(request))
    except RefusalError:
        return None


def _doubling_time(line: Timeline) -> DoublingTime:
    history = line.man.history
    used = course.doubling_tests(history)
    if len(used) < course.FEWEST_FOR_DOUBLING:
        at_nadir = len(history) > 1 and history.psa[-1] == history.psa.min()
        return DoublingTime(status="not_rising" if at_nadir else "too_few_tests")
    years = course.doubling_years(history, used)
    return DoublingTime(
        status="not_rising" if years is None else "rising",
        months=None if years is None else round(12 * years, 2),
        psa_used=[line.tests[index] for index in used],
    )
