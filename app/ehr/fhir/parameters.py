"""The body of `$predict`: a Bundle, or Parameters with the values that the record lacks."""

from typing import Any

from pydantic import TypeAdapter

from app.ehr.record.shapes import checked, malformed
from app.prediction.eligibility import QUESTIONS
from app.prediction.notices import RefusalError
from app.prediction.request import EXAMPLE, parse_request
from app.reading import values

INPUTS = {
    "radiotherapy_end": ("date", "The last day of radiotherapy."),
    "baseline_psa": ("decimal", "The PSA before treatment, in ng/mL."),
    "t_stage": ("string", "The clinical T stage, such as T3 or cT2b."),
    "gleason": ("string", "The biopsy Gleason score, such as 7 or 3+4."),
    "grade_group": ("integer", "The grade group, in place of gleason."),
    "dose_gy": ("decimal", "The physical dose, in Gy."),
    "fractions": ("integer", "The number of fractions."),
    "age": ("decimal", "His age when radiotherapy ended."),
    "as_of": ("date", "The day up to which he has had no recurrence. Default: today."),
    "horizon_years": ("decimal", "How far to look ahead. Default: 3."),
    "seed": ("integer", "The random seed. Default: 0."),
    **{question.field: ("boolean", f"False means: {question.assumed}") for question in QUESTIONS},
}
"""Each simple parameter's FHIR type and meaning. The names are those of the JSON API."""

_LIST = TypeAdapter(list[dict[str, Any]])
_REQUIRED = {name: EXAMPLE[name] for name in ("radiotherapy_end", "baseline_psa", "t_stage", "psa")}


def split(document: Any) -> tuple[dict[str, object], dict[str, Any]]:
    """Give the bundles, by where they stand, and the caller's values, checked."""
    kind = document.get("resourceType") if isinstance(document, dict) else None
    if kind == "Bundle":
        return {"Bundle": document}, {}
    if kind != "Parameters":
        raise malformed(None, "Send a Bundle, or Parameters that hold one.")
    bundles: dict[str, object] = {}
    given: dict[str, Any] = {}
    parameters = checked(_LIST, document.get("parameter", []), "Parameters.parameter")
    for index, parameter in enumerate(parameters):
        path, name = f"Parameters.parameter[{index}]", str(parameter.get("name"))
        if "resource" in parameter:
            bundles[f"{path}.resource"] = parameter["resource"]
        elif name == "psa":
            parts = checked(_LIST, parameter.get("part"), f"{path}.part")
            test = {str(part.get("name")): _value(part, path) for part in parts}
            given.setdefault(name, []).append(test)
        elif name not in INPUTS:
            message = f"There is no parameter {values.shown(name)}."
            raise RefusalError.because("unknown_field", None, message)
        elif name in given:
            raise RefusalError.because("conflicting_data", name, f"{name} is given twice.")
        else:
            given[name] = _value(parameter, path)
    if not bundles:
        raise malformed(None, "The parameter bundle is required.")
    return bundles, _as_requested(given)


def _value(parameter: dict[str, Any], path: str) -> Any:
    given = [value for key, value in parameter.items() if key.startswith("value")]
    if len(given) != 1 or not isinstance(given[0], str | int | float):
        raise malformed(None, f"{path} needs one simple value, such as valueDecimal or valueDate.")
    return given[0]


def _as_requested(given: dict[str, Any]) -> dict[str, Any]:
    """Read values as the JSON API does, with stand-ins for those that the record will give."""
    request = parse_request(_REQUIRED | given)
    supplied = {name: getattr(request, name) for name in given}
    if request.grade_group and not request.gleason:
        supplied["gleason"] = values.GLEASON_OF_GRADE_GROUP[request.grade_group]
    return supplied
