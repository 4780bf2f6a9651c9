"""Total PSA results: the baseline, the history, and any doubt about the latest."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from app.ehr.record import terms
from app.ehr.record.chart import Chart, Item
from app.ehr.record.elements import Meaning, Span, meaning, observed
from app.ehr.record.findings import Claim, Findings, Use
from app.ehr.record.shapes import Valued
from app.prediction.request import PsaTest
from app.reading import values
from models.cohort import course
from models.cohort.records import Tests

_BASELINE_WINDOW = timedelta(days=366)
_NG_PER_ML = re.compile(r"ng/ml|(u|µ|μ|mc)g/l")


@dataclass(frozen=True)
class Result:
    """Something that is, or may be, a total PSA."""

    item: Item
    when: Span
    value: float | None = None
    below_limit: bool = False
    doubt: str = ""
    unitless: bool = False

    @property
    def test(self) -> PsaTest | None:
        """Give the day and value, if both are known, whatever other doubt there is."""
        if self.when.day is None or self.value is None:
            return None
        return PsaTest(date=self.when.day, value=self.value, below_limit=self.below_limit)


def read(chart: Chart, found: Findings, treatment_start: date | None) -> None:
    """Settle the baseline PSA and the history."""
    results = list(_results(chart, found))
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
    history = Tests.tidy(
        np.zeros(len(tests), dtype=int),
        np.array([test.date.toordinal() for test in tests], dtype=float),
        np.array([test.value for test in tests], dtype=float),
        np.array([test.below_limit for test in tests], dtype=bool),
    ).history()
    return bool(course.meets_phoenix(history)[-1:].any())


def _results(chart: Chart, found: Findings) -> Iterator[Result]:
    for item in chart.of("Observation", "DiagnosticReport"):
        resource = item.resource
        parts: list[tuple[Meaning, Valued]] = [
            (meaning(part.get("code")), part) for part in resource.get("component", ())
        ]
        parts = [(said, part) for said, part in [(item.said, resource), *parts] if _is_psa(said)]
        if parts and item.status in terms.VOID:
            found.skip(item, f"Its status is {item.status}.")
            continue
        for said, part in parts:
            if not _holds_total(said) and (said in terms.OTHER_PSA or said in terms.NOT_TOTAL):
                found.skip(item, "It is not total PSA in blood.")
            elif part is resource and _is_panel(item):
                if not _has_total(chart, item, [said for said, _ in parts[1:]]):
                    doubt = "is a panel or report whose total PSA was not sent"
                    yield Result(item, observed(resource), doubt=doubt)
            else:
                yield _result(item, said, part)


def _holds_total(said: Meaning) -> bool:
    return terms.TOTAL_PSA.coded(said) or terms.PSA_PANEL.coded(said)


def _is_psa(said: Meaning) -> bool:
    return _holds_total(said) or terms.OTHER_PSA.coded(said) or said in terms.POSSIBLE_PSA


def _is_panel(item: Item) -> bool:
    """Tell whether a resource only gathers other results."""
    resource = item.resource
    return not any(key.startswith("value") for key in resource) and (
        resource["resourceType"] == "DiagnosticReport"
        or terms.PSA_PANEL.coded(item.said)
        or "hasMember" in resource
        or "component" in resource
    )


def _has_total(chart: Chart, panel: Item, components: list[Meaning]) -> bool:
    references = panel.resource.get("hasMember", []) + panel.resource.get("result", [])
    members = (chart.resolve(panel, reference) for reference in references)
    return any(map(_holds_total, components + [m.said for m in members if m and m is not panel]))


def _result(item: Item, said: Meaning, part: Valued) -> Result:
    when, quantity = observed(item.resource), part.get("valueQuantity", {})
    try:
        value, below_limit = _amount(part)
    except ValueError as error:
        return Result(item, when, doubt=f"has no usable value: {error}")
    doubt = ""
    if not terms.TOTAL_PSA.coded(said) or terms.OTHER_PSA.coded(said):
        doubt = "is not coded as total PSA by mass in serum or plasma"
    elif item.status not in terms.FINAL:
        doubt = f"has the status {item.status}"
    elif when.day is None:
        doubt = "has no exact date"
    unitless = bool(quantity) and not (quantity.get("code") or quantity.get("unit"))
    return Result(item, when, value, below_limit, doubt, unitless)


def _amount(part: Valued) -> tuple[float, bool]:
    quantity = part.get("valueQuantity", {})
    if "value" in quantity:
        code, unit = quantity.get("code", ""), quantity.get("unit", "")
        # Beside a code the unit is only a label, unless it plainly names another unit.
        for name in (code, unit if "/" in unit or not code else ""):
            if name and not _NG_PER_ML.fullmatch("".join(name.lower().split())):
                raise ValueError(f"its unit is {values.shown(name)}, not ng/mL or ug/L")
        return values.psa(f"{quantity.get('comparator', '')}{quantity['value']}")
    text = part.get("valueString") or part.get("valueCodeableConcept", {}).get("text")
    if not text and "valueInteger" in part:
        text = str(part["valueInteger"])
    if not text:
        raise ValueError("it holds no number")
    return values.psa(text)
