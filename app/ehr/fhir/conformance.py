"""What the FHIR endpoint says about itself."""

from datetime import date
from importlib.metadata import version
from typing import Any

from app.ehr.body import FHIR_JSON
from app.ehr.fhir import names
from app.ehr.fhir.parameters import INPUTS


def _parameter(name: str, kind: str, about: str, low: int = 0, high: str = "1") -> dict[str, Any]:
    use = "out" if name == "return" else "in"
    typed = {"type": kind} if kind else {}
    return {"name": name, "use": use, "min": low, "max": high, "documentation": about, **typed}


OPERATION_DEFINITION = {
    "resourceType": "OperationDefinition",
    "id": names.OPERATION_ID,
    "url": names.OPERATION,
    "name": "Predict",
    "title": "Risk of recurrence after radiotherapy for prostate cancer",
    "status": "active",
    "kind": "operation",
    "description": (
        "Reads one man's record and gives his risk of clinical recurrence. The other parameters "
        "supply what the record lacks or leaves in doubt. Nothing is stored."
    ),
    "affectsState": False,
    "code": "predict",
    "resource": ["RiskAssessment"],
    "system": False,
    "type": True,
    "instance": False,
    "parameter": [
        _parameter("bundle", "Bundle", "His record, whole. It may be the body itself.", 1, "*"),
        *(_parameter(name, kind, about) for name, (kind, about) in INPUTS.items()),
        _parameter("psa", "", "A total PSA since radiotherapy that the record lacks.", 0, "*")
        | {
            "part": [
                _parameter("date", "date", "The day of the test.", 1),
                _parameter("value", "decimal", "In ng/mL.", 1),
                _parameter("below_limit", "boolean", "The result was less than the value."),
            ]
        },
        _parameter("return", "RiskAssessment", "The risk, as a percentage.", 1),
    ],
}

CAPABILITY_STATEMENT = {
    "resourceType": "CapabilityStatement",
    "status": "active",
    "date": str(date.today()),
    "kind": "instance",
    "software": {"name": "psacast", "version": version("psacast")},
    "implementation": {"description": "Risk of recurrence after radiotherapy for prostate cancer"},
    "fhirVersion": "4.0.1",
    "format": [FHIR_JSON, "json"],
    "rest": [
        {
            "mode": "server",
            "security": {"description": "A bearer token, where the deployment asks for one."},
            "resource": [
                {
                    "type": "RiskAssessment",
                    "operation": [{"name": "predict", "definition": names.OPERATION}],
                },
                {"type": "OperationDefinition", "interaction": [{"code": "read"}]},
            ],
        }
    ],
}
