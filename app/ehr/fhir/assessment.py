"""A prediction as a RiskAssessment."""

from html import escape
from typing import Any

from app.ehr.answer import Scored
from app.ehr.fhir import names
from app.ehr.record.chart import Chart, Item
from app.ehr.record.findings import Findings
from app.ehr.wording import worded

_TEST_DATA = {
    "system": "http://terminology.hl7.org/CodeSystem/v3-ActReason",
    "code": "HTEST",
    "display": "test health data",
}
_OUTCOME = "Clinical recurrence of prostate cancer, without salvage ADT"


def risk_assessment(chart: Chart, found: Findings, scored: Scored) -> dict[str, Any]:
    """Give the risk, all that qualifies it, and what it was and was not based on."""
    prediction, model = scored.prediction, scored.prediction.model
    risk, simulated = prediction.recurrence, model.training_data == "simulated"
    lead = "SIMULATED MODEL, not for patient care. " if simulated else ""
    notes = [] if simulated else [model.validation]
    notes += [f"{w.severity.capitalize()}: {worded(w)}" for w in scored.warnings]
    notes += [f"Assumed: {worded(assumption)}" for assumption in prediction.assumptions]
    paragraphs = "".join(f"<p>{escape(text)}</p>" for text in [lead + scored.sentence, *notes])
    basis = {use.item.name: _reference(use.item) for use in found.used if use.item}
    interval = {"low": _percent(risk.lower), "high": _percent(risk.upper)}
    resource = {
        "resourceType": "RiskAssessment",
        "meta": {"security": [_TEST_DATA]} if simulated else None,
        "text": {
            "status": "generated",
            "div": f'<div xmlns="http://www.w3.org/1999/xhtml">{paragraphs}</div>',
        },
        "extension": _provenance(found, scored),
        "status": "preliminary" if simulated else "final",
        "method": {"coding": [{"system": names.MODELS, "code": model.id}], "text": model.name},
        "code": {"text": f"{lead}Risk of recurrence after radiotherapy for prostate cancer"},
        "subject": chart.subject,
        "occurrenceDateTime": str(prediction.as_of),
        "basis": list(basis.values()),
        "prediction": [
            {
                "extension": [{"url": f"{names.EXTENSIONS}/interval-95", "valueRange": interval}],
                "outcome": {"text": _OUTCOME},
                "probabilityDecimal": _percent(risk.probability)["value"],
                "whenPeriod": {"start": str(prediction.as_of), "end": str(risk.curve[-1].date)},
                "rationale": lead + scored.sentence,
            }
        ],
        "note": [{"text": note} for note in notes],
    }
    return {name: element for name, element in resource.items() if element}


def _percent(probability: float) -> dict[str, Any]:
    value = round(100 * probability, 6)
    return {"value": value, "unit": "%", "system": "http://unitsofmeasure.org", "code": "%"}


def _reference(item: Item) -> dict[str, str]:
    return {"reference": item.address} if item.address else {"display": item.path}


def _provenance(found: Findings, scored: Scored) -> list[dict[str, Any]]:
    used = [
        _extension("used", use.item, field=("Code", use.field), value=("String", use.value))
        for use in found.used
    ]
    passed_over = [
        _extension("passed-over", item, reason=("String", reason))
        for item, reason in found.passed_over
    ]
    coded = [("warning", w.code) for w in scored.warnings]
    coded += [("assumption", a.code) for a in scored.prediction.assumptions]
    notices = [{"url": f"{names.EXTENSIONS}/{kind}", "valueCode": code} for kind, code in coded]
    return notices + used + passed_over


def _extension(name: str, source: Item | None, **parts: tuple[str, str]) -> dict[str, Any]:
    inner: list[dict[str, Any]] = [
        {"url": part, f"value{kind}": value} for part, (kind, value) in parts.items()
    ]
    if source:
        inner.append({"url": "source", "valueReference": _reference(source)})
    return {"url": f"{names.EXTENSIONS}/{name}", "extension": inner}
