"""Finding what is, or may be, a total PSA among a chart's observations and reports."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from app.ehr.record import terms
from app.ehr.record.chart import Chart, Item
from app.ehr.record.elements import Meaning, Span, meaning, observed
from app.ehr.record.findings import Findings
from app.ehr.record.shapes import Valued
from app.prediction.request import PsaTest
from app.reading import values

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


def find_results(chart: Chart, found: Findings) -> Iterator[Result]:
    """Yield each result, with any doubt about it. Other kinds of PSA are passed over."""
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
