"""His risk at other times: at each visit so far, after the next test, and when it passes a level.

Each risk at another test comes through `assess`, so the guard withholds it as it would on that day.
"""

import datetime
from dataclasses import replace

import numpy as np

from app.prediction.assess import Assessment, assess_each
from app.prediction.notices import RefusalError
from app.prediction.request import PredictionRequest, PsaTest
from app.prediction.sections import NextTest, RiskAtTest, RiskCrossing, RiskHistory
from app.prediction.served import ServedModel
from app.prediction.timeline import Timeline, years_after
from app.reading.values import MAX_PSA
from models.cohort.clinical import DAYS_PER_YEAR, ZERO_PSA_LIMIT
from models.cohort.records import History
from models.joint.predict import crossing as search
from models.joint.predict import forecast
from models.joint.predict.sampler import Posterior

MOST_VISITS = 60
ENDPOINT_LEVEL = 0.1
_YEARS_BETWEEN_TESTS = 0.5
_LONGEST_SEARCH_YEARS = 10.0


def predictions_in(request: PredictionRequest) -> int:
    """Count the predictions that answering a request may take, as a measure of its work."""
    extra = {"risk_history": min(len(request.psa), MOST_VISITS), "next_test": 3, "risk_crossing": 1}
    return 1 + sum(count for section, count in extra.items() if section in request.include)


def so_far(model: ServedModel, request: PredictionRequest, line: Timeline) -> RiskHistory:
    """Score each visit from what was known then. Past `MOST_VISITS`, score an even spread."""
    history, count = line.man.history, len(line.tests)
    chosen = np.linspace(0, count - 1, min(count, MOST_VISITS)).round().astype(int).tolist()
    known = [(history.until(history.years[index]), line.tests[index]) for index in chosen]
    visits = _risks_at(model, request, line, known)
    passed = (v.psa.date for v in visits if (v.probability or 0) > ENDPOINT_LEVEL)
    return RiskHistory(
        visits=visits,
        complete=len(visits) == count,
        level=ENDPOINT_LEVEL,
        first_passed=next(passed, None),
        first_withheld=next((v.psa.date for v in visits if v.probability is None), None),
    )


def next_test(
    model: ServedModel, request: PredictionRequest, line: Timeline, posterior: Posterior
) -> NextTest:
    """Try three results for a test six months after the last, or now if that is overdue."""
    history, last = line.man.history, line.tests[-1] if line.tests else None
    due = years_after(last.date if last else line.radiotherapy_end, _YEARS_BETWEEN_TESTS)
    day = max(due, line.as_of)
    years = (day - line.radiotherapy_end).days / DAYS_PER_YEAR
    band = forecast.psa(posterior, np.array([years]))

    def scenario(level: float, at_least: float = 0) -> tuple[History, PsaTest]:
        value = max(min(float(f"{level:.2g}"), MAX_PSA), at_least)
        test = PsaTest(
            date=day, value=max(value, ZERO_PSA_LIMIT), below_limit=value < ZERO_PSA_LIMIT
        )
        longer = History(
            np.append(history.years, years),
            np.append(history.psa, test.value),
            np.append(history.below_limit, test.below_limit),
        )
        return longer, test

    # If the model took his latest PSA for a stray one, a "high" result is one that confirms it.
    latest = last.value if last and not last.below_limit else 0
    scenarios = [
        scenario(band.lower[0]),
        scenario(band.centre[0]),
        scenario(band.upper[0], at_least=max(latest, ZERO_PSA_LIMIT)),
    ]
    low, expected, high = _risks_at(model, request, line, scenarios)
    return NextTest(date=day, low=low, expected=expected, high=high)


def crossing(
    model: ServedModel, request: PredictionRequest, line: Timeline, posterior: Posterior
) -> RiskCrossing:
    """Look up to ten years ahead, and no further than the model's follow-up can speak for."""
    horizon = request.horizon_years
    reach = model.header.training.followup_years - line.man.as_of - horizon
    within = max(min(reach, _LONGEST_SEARCH_YEARS), horizon)
    found = search.crossing(posterior, request.risk_level, horizon, within)

    def day(years: float | None) -> datetime.date | None:
        return None if years is None else years_after(line.as_of, years)

    return RiskCrossing(
        level=request.risk_level,
        searched_until=years_after(line.as_of, within),
        cumulative=day(found.cumulative),
        cumulative_earliest=day(found.earliest),
        cumulative_latest=day(found.latest),
        rolling=day(found.rolling),
    )


def _risks_at(
    model: ServedModel,
    request: PredictionRequest,
    line: Timeline,
    cases: list[tuple[History, PsaTest]],
) -> list[RiskAtTest]:
    """Score him on the day of the last test of each history."""
    men = [replace(line.man, history=known, as_of=float(known.years[-1])) for known, _ in cases]
    horizon = request.horizon_years
    # He was admitted, so no fall so far was from treatment; a made-up next test assumes none.
    found = assess_each(model, men, horizon_years=horizon, seed=request.seed, known_untreated=True)
    return [_risk_at(test, his, horizon) for (_, test), his in zip(cases, found, strict=True)]


def _risk_at(test: PsaTest, found: Assessment | RefusalError, horizon: float) -> RiskAtTest:
    if isinstance(found, RefusalError):
        return RiskAtTest(psa=test, status=found.errors[0].code)
    mean, lower, upper = found.risk(horizon)
    codes = [caution.code for caution in found.cautions]
    return RiskAtTest(
        psa=test, status="ok", probability=mean, lower=lower, upper=upper, warnings=codes
    )
