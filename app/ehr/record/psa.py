"""Total PSA results: the baseline, the history, and any doubt about the latest."""

from collections.abc import Sequence
from datetime import date, timedelta

from app.ehr.record.chart import Chart, Item
from app.ehr.record.findings import Claim, Findings, Use
from app.ehr.record.psa_results import Result, find_results
from app.prediction.psa_test import history_of
from app.prediction.request import PsaTest
from models.cohort import course

_BASELINE_WINDOW = timedelta(days=366)


def read(chart: Chart, found: Findings, treatment_start: date | None) -> None:
    """Settle the baseline PSA and the history."""
    results = list(find_results(chart, found))
    end: date | None = found.values.get("radiotherapy_end")
    dated = (test for result in results if (test := result.test))
    every = [*dated, *found.supplied.get("psa", [])]
    found.rising = _meets_phoenix([t for t in every if t.date >= (end or found.treated_by)])
    if end is None or treatment_start is None:
        return
    since = [result for result in results if result.when.last >= end]
    earlier = [result for result in results if result.when.last < end]
    baseline = _baseline(earlier, found, treatment_start)
    history = _history(since, found)
    if unitless := sum(result.unitless for result in baseline + history):
        message = f"PSA results with no unit ({unitless}) were taken to be in ng/mL."
        found.warn("psa_unit_assumed", message)


def _baseline(results: Sequence[Result], found: Findings, start: date) -> list[Result]:
    """Take the last PSA in the year before treatment began."""
    window = [
        r for r in results if r.when.first <= start and r.when.last >= start - _BASELINE_WINDOW
    ]
    last = max((r.when.first for r in window if not r.doubt), default=date.min)
    chosen = [r for r in window if r.when.last > last or (r.when.last == last and not r.doubt)]
    claims = [
        Claim(r.item, r.value, r.doubt or ("is only a limit" if r.below_limit else ""))
        for r in chosen
    ]
    found.settle("baseline_psa", "a PSA in the year before treatment", claims, required=True)
    taken = set(chosen)
    for result in results:
        if result not in taken:
            during = result.when.first > start
            reason = "was taken after treatment began" if during else "is not the baseline PSA"
            found.skip(result.item, f"It {result.doubt or reason}.")
    return [] if "baseline_psa" in found.supplied else chosen


def _history(results: Sequence[Result], found: Findings) -> list[Result]:
    supplied: list[PsaTest] = found.supplied.get("psa", [])
    tests = list(supplied)
    found.used += [_use(test, None) for test in supplied]
    for result in results:
        if not result.doubt and (test := result.test):
            tests.append(test)
            found.used.append(_use(test, result.item))
    found.values["psa"] = tests

    highest: dict[date | None, float] = {}
    for test in tests:
        highest[test.date] = max(test.value, highest.get(test.date, 0))
    latest = max((test.date for test in tests), default=date.min)
    answered = {test.date for test in supplied}
    left_out = 0
    for result in (result for result in results if result.doubt):
        found.skip(result.item, f"It {result.doubt}.")
        day = result.when.day
        if day in answered if result.value is None else result.value <= highest.get(day, -1):
            continue
        left_out += 1
        if result.when.last >= latest:
            message = (
                f"{result.item.name} may be the latest PSA, but it {result.doubt}. A risk from "
                "the other results alone could be too low."
            )
            found.refuse("doubtful_psa", "psa", message)
    if left_out:
        message = f"PSA results that could not be used ({left_out}) are left out of this risk."
        found.warn("psa_not_used", message)
    return [result for result in results if not result.doubt]


def _use(test: PsaTest, item: Item | None) -> Use:
    return Use("psa", f"{'<' * test.below_limit}{test.value:g} ng/mL on {test.date}", item)


def _meets_phoenix(tests: Sequence[PsaTest]) -> bool:
    return bool(course.meets_phoenix(history_of(tests, date.min))[-1:].any())
