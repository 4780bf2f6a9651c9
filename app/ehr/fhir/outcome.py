"""Failures as OperationOutcomes."""

from collections.abc import Sequence
from typing import Any

from app.ehr.fhir import names
from app.ehr.record.findings import Findings
from app.ehr.wording import RISE, worded
from app.prediction.notices import Error

_BY_CODE = {
    "invalid_json": "structure",
    "invalid_structure": "structure",
    "invalid_value": "value",
    "unknown_field": "not-supported",
    "missing_field": "required",
    "missing_patient": "required",
    "paged_data": "incomplete",
    "incomplete_data": "incomplete",
    "too_many_items": "too-long",
}
_BY_STATUS = {
    400: "invalid",
    401: "login",
    403: "forbidden",
    404: "not-found",
    405: "not-supported",
    406: "not-supported",
    413: "too-long",
    415: "not-supported",
    422: "business-rule",
    429: "throttled",
    500: "exception",
    503: "transient",
}
_MOST_PASSED_OVER = 100


def outcome(errors: Sequence[Error], status: int, found: Findings | None = None) -> dict[str, Any]:
    """List the reasons for a failure, and then what was passed over, which may explain them."""
    fallback = _BY_STATUS.get(status, "processing")
    issues = [
        _issue("error", _BY_CODE.get(error.code, fallback), error.code, worded(error))
        | ({"diagnostics": error.field} if error.field else {})
        for error in errors
    ]
    if found and found.rising:
        issues.append(_issue("warning", "business-rule", "phoenix_met", RISE))
    issues += [
        _issue("information", "informational", "passed_over", f"{item.name}: {reason}")
        for item, reason in (found.passed_over[:_MOST_PASSED_OVER] if found else [])
    ]
    return {"resourceType": "OperationOutcome", "issue": issues}


def _issue(severity: str, kind: str, code: str, text: str) -> dict[str, Any]:
    details = {"coding": [{"system": names.NOTICES, "code": code}], "text": text}
    return {"severity": severity, "code": kind, "details": details}
