"""The routes under `/fhir`."""

import re

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from pydantic_core import to_json

from app.dependencies import Models, require_client
from app.ehr.answer import Scored, read_chart, score
from app.ehr.body import FHIR_JSON, json_bytes
from app.ehr.fhir import conformance, names, parameters
from app.ehr.fhir.assessment import risk_assessment
from app.ehr.fhir.outcome import outcome
from app.ehr.record.chart import Chart
from app.ehr.record.shapes import MalformedError, decode
from app.prediction.catalogue import Catalogue
from app.prediction.notices import RefusalError
from app.work import compute

PREFIX = "/fhir"


async def _accepts_json(request: Request) -> None:
    wanted = request.query_params.get("_format") or request.headers.get("accept") or "json"
    if not re.search(r"json|\*", wanted.lower()):
        raise HTTPException(406, f"This server speaks only {FHIR_JSON}.")


router = APIRouter(prefix=PREFIX, include_in_schema=False, dependencies=[Depends(_accepts_json)])


def send(resource: object, status: int = 200) -> Response:
    """Send a resource."""
    media_type = f"{FHIR_JSON}; charset=utf-8"
    return Response(to_json(resource), status, {"Cache-Control": "no-store"}, media_type)


@router.get("/metadata")
async def metadata() -> Response:
    """Say what this server can do."""
    return send(conformance.CAPABILITY_STATEMENT)


@router.get(f"/OperationDefinition/{names.OPERATION_ID}")
async def operation_definition() -> Response:
    """Define `$predict`."""
    return send(conformance.OPERATION_DEFINITION)


@router.post("/RiskAssessment/$predict", dependencies=[Depends(require_client)])
async def predict(request: Request, models: Models) -> Response:
    """Give a RiskAssessment for the man in a bundle."""
    if set(request.query_params) - {"_format", "_pretty", "model"}:
        raise HTTPException(400, "Put parameters in a Parameters body, not in the URL.")
    return await compute(_answer, models, await json_bytes(request))


def _answer(models: Catalogue, body: bytes) -> Response:
    try:
        bundles, supplied = parameters.split(decode(body))
        chart = Chart(bundles)
    except RefusalError as refusal:
        status = 400 if isinstance(refusal, MalformedError) else 422
        return send(outcome(refusal.errors, status), status)
    found = read_chart(chart, supplied)
    result = score(models, found)
    if isinstance(result, Scored):
        return send(risk_assessment(chart, found, result))
    return send(outcome(result, 422, found), 422)
