"""What the service asks the EHR to send, and whether it came."""

from collections.abc import Collection
from typing import Any

from app.ehr.record import terms
from app.ehr.record.chart import Chart, IncompleteError
from app.ehr.record.elements import LOINC, SNOMED, Term
from app.ehr.record.shapes import malformed
from app.prediction.notices import Error

_SYSTEMS = {"loinc": LOINC, "sct": SNOMED}


def _search(kind: str, query: str = "") -> str:
    return f"{kind}?patient={{{{context.patientId}}}}{query}&_count=1000"


def _observations(*wanted: Term) -> str:
    codes = (code.split("|") for term in wanted for code in sorted(term.codes))
    tokens = (f"{_SYSTEMS[system]}|{code}" for system, code in codes if system in _SYSTEMS)
    return _search("Observation", f"&code={','.join(tokens)}")


def _medications(kind: str) -> str:
    return _search(kind, f"&_include={kind}:medication")


TEMPLATES = {
    "patient": "Patient/{{context.patientId}}",
    "conditions": _search("Condition"),
    "procedures": _search("Procedure"),
    "psa": _observations(terms.TOTAL_PSA, terms.PSA_PANEL, terms.POSSIBLE_PSA),
    "tumour": _observations(*terms.GRADES, *terms.STAGES),
    "medicationRequests": _medications("MedicationRequest"),
    "medicationStatements": _medications("MedicationStatement"),
    "medicationAdministrations": _medications("MedicationAdministration"),
}
SCREENING = ("patient", "conditions", "procedures", "tumour")
"""Enough to tell whether he was irradiated for prostate cancer."""
OPTIONAL = ("medicationStatements", "medicationAdministrations")
"""Many EHRs cannot search these. The card says when they were not seen."""


def unmet(prefetch: dict[str, Any]) -> list[str]:
    """List the keys that the EHR left out or failed to fetch. Null means that there is no data."""
    return [
        key
        for key in TEMPLATES
        if key not in prefetch
        or (key == "patient" and prefetch[key] is None)
        or (
            isinstance(prefetch[key], dict)
            and prefetch[key].get("resourceType") == "OperationOutcome"
        )
    ]


def chart_of(prefetch: dict[str, Any], keys: Collection[str], patient_id: str) -> Chart:
    """Gather some keys into the chart of the patient in view."""
    absent = unmet(prefetch)
    if needed := [key for key in keys if key in absent and key not in OPTIONAL]:
        message = "This service works from prefetch alone, and this key was not supplied."
        raise IncompleteError(
            [Error(code="missing_prefetch", field=f"prefetch.{k}", message=message) for k in needed]
        )
    given = [key for key in keys if key not in absent and prefetch[key] is not None]
    chart = Chart({f"prefetch.{key}": prefetch[key] for key in given})
    if chart.patient is None or chart.patient.address != f"Patient/{patient_id}":
        message = "The prefetched patient is not the one in context.patientId."
        raise malformed("prefetch.patient", message, "wrong_patient")
    return chart
