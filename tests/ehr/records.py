"""Records of invented men, and checks on what comes back."""

import json
import re
import uuid
from datetime import date, timedelta

from fhir.resources.R4B import get_fhir_model_class

from app.ehr.hooks.prefetch import TEMPLATES
from tests.support.running import ROOT

PREDICT = "/fhir/RiskAssessment/$predict"
SERVICE = "/cds-services/psacast-recurrence-risk"
LOINC, SNOMED = "http://loinc.org", "http://snomed.info/sct"
ICD, ATC = "http://hl7.org/fhir/sid/icd-10-cm", "http://www.whocc.no/atc"
AS_OF = "2024-01-10"
ISSUE_TYPES = {
    "invalid",
    "structure",
    "required",
    "value",
    "login",
    "forbidden",
    "processing",
    "not-supported",
    "not-found",
    "too-long",
    "business-rule",
    "transient",
    "throttled",
    "exception",
    "incomplete",
    "informational",
}


def example(name="us"):
    return json.loads((ROOT / f"docs/examples/{name}-bundle.json").read_bytes())


def coded(code, system=LOINC):
    return {"coding": [{"system": system, "code": code}]}


def resource(kind, **elements):
    base = {"resourceType": kind, "id": "added", "subject": {"reference": "Patient/us-1"}}
    return {name: value for name, value in (base | elements).items() if value is not None}


def observation(code, day, **elements):
    base = {"status": "final", "code": coded(code), "effectiveDateTime": day}
    return resource("Observation", **base | elements)


def psa(day, value=9.0, unit="ng/mL", **elements):
    quantity = {"valueQuantity": {"value": value, "unit": unit}}
    merged = observation("2857-1", day) | quantity | elements
    return {name: value for name, value in merged.items() if value is not None}


def drug(name, day, **elements):
    base = {"status": "completed", "intent": "order", "medicationCodeableConcept": {"text": name}}
    return resource("MedicationRequest", **base | {"authoredOn": day} | elements)


def bundle(resources, **elements):
    entries = [{"resource": one} for one in resources]
    return {"resourceType": "Bundle", "type": "collection", "entry": entries, **elements}


def record(*added, without=(), **changed):
    """Give the US example with resources added, left out by id, or changed by id."""
    given = [entry["resource"] for entry in example()["entry"]]
    kept = [one | changed.get(one["id"], {}) for one in given if one["id"] not in without]
    return bundle([*kept, *added])


def recent(document):
    """Move every date on, so that AS_OF becomes today. The card is always for today."""
    shift = date.today() - date.fromisoformat(AS_OF)
    moved = re.sub(
        r"\d{4}-\d\d-\d\d",
        lambda day: str(date.fromisoformat(day[0]) + timedelta(shift.days)),
        json.dumps(document),
    )
    return json.loads(moved)


def parameters(document, **values):
    kinds = {bool: "Boolean", int: "Integer", float: "Decimal", str: "String"}
    given = [{"name": name, f"value{kinds[type(v)]}": v} for name, v in values.items()]
    return {
        "resourceType": "Parameters",
        "parameter": [{"name": "bundle", "resource": document}, *given],
    }


def ask(client, document, **values):
    return valid(client.post(PREDICT, json=parameters(document, **{"as_of": AS_OF} | values)))


def nothing_empty(node):
    assert node not in (None, "", [], {})
    for child in node.values() if isinstance(node, dict) else node if type(node) is list else ():
        nothing_empty(child)


def valid(response):
    """Check a response with fhir.resources, and for the rules that it does not enforce."""
    assert response.headers["Content-Type"].startswith("application/fhir+json")
    body = response.json()
    get_fhir_model_class(body["resourceType"]).model_validate(body)
    nothing_empty(body)
    assert (body["resourceType"] == "OperationOutcome") == (response.status_code >= 400)
    for issue in body.get("issue", []):
        assert issue["severity"] in ("error", "warning", "information")
        assert issue["code"] in ISSUE_TYPES
    for prediction in body.get("prediction", []):
        assert body["status"] in ("preliminary", "final")
        interval = prediction["extension"][0]["valueRange"]
        assert 0 <= interval["low"]["value"] <= interval["high"]["value"] <= 100
        assert 0 <= prediction["probabilityDecimal"] <= 100
        assert prediction["whenPeriod"]["start"] < prediction["whenPeriod"]["end"]
    for extension in body.get("extension", []):
        assert ("extension" in extension) != any(key.startswith("value") for key in extension)
    return body


def percent(assessment):
    assert "prediction" in assessment, assessment
    return assessment["prediction"][0]["probabilityDecimal"]


def causes(outcome):
    """Give the code and field of each error."""
    errors = (issue for issue in outcome["issue"] if issue["severity"] == "error")
    return [(issue["details"]["coding"][0]["code"], issue.get("diagnostics")) for issue in errors]


def notices(assessment, kind):
    return [e["valueCode"] for e in assessment["extension"] if e["url"].endswith(f"/{kind}")]


def hook(document, **replaced):
    """Make the call that an EHR holding this record would make today."""
    resources = [entry["resource"] for entry in recent(document)["entry"]]
    prefetch = {"patient": resources[0]}
    for key, template in list(TEMPLATES.items())[1:]:
        wanted = re.findall(r"\|([\w-]+)", template)
        found = [
            one
            for one in resources
            if template.startswith(one["resourceType"] + "?")
            and (not wanted or any(c["code"] in wanted for c in one["code"].get("coding", [])))
        ]
        prefetch[key] = bundle(found, type="searchset", total=len(found)) if found else None
    return {
        "hook": "patient-view",
        "hookInstance": str(uuid.uuid4()),
        "context": {"userId": "Practitioner/1", "patientId": resources[0]["id"]},
        "prefetch": {key: v for key, v in (prefetch | replaced).items() if v is not ...},
    }


def cards(client, call):
    response = client.post(SERVICE, json=call)
    assert response.status_code == 200, response.text
    for card in response.json()["cards"]:
        nothing_empty(card)
        assert len(card["summary"]) < 140
        assert card["indicator"] in ("info", "warning")
        assert card["source"]["label"]
        uuid.UUID(card["uuid"])
    return response.json()["cards"]
