"""The routes under `/cds-services`."""

from typing import Annotated, Any, Literal, NotRequired

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import JSONResponse
from pydantic import AwareDatetime, Field, TypeAdapter
from typing_extensions import TypedDict

from app.dependencies import Models, require_client
from app.ehr.answer import Scored, read_chart, score
from app.ehr.body import json_bytes
from app.ehr.hooks import cards, prefetch
from app.ehr.hooks.trust import Trust, require_loopback
from app.ehr.record.chart import IncompleteError
from app.ehr.record.shapes import checked, decode
from app.prediction.catalogue import Catalogue
from app.prediction.notices import Errors, RefusalError
from app.prediction.request import PredictionRequest
from app.work import compute

PREFIX = "/cds-services"
SERVICE_ID = "psacast-recurrence-risk"
_SERVICE = {
    "id": SERVICE_ID,
    "hook": "patient-view",
    "title": "Risk of recurrence after prostate radiotherapy",
    "description": (
        "For a man irradiated for prostate cancer, gives his 3-year risk of clinical recurrence "
        "from his PSA history, or says why it cannot."
    ),
    "prefetch": prefetch.TEMPLATES,
    "usageRequirements": "Needs its prefetch, unpaged. It never calls the FHIR server.",
}


class _Context(TypedDict):
    patientId: str


class _Call(TypedDict):
    hook: Literal["patient-view"]
    hookInstance: str
    context: _Context
    prefetch: NotRequired[dict[str, Any] | None]


class _Verdict(TypedDict):
    card: str
    outcome: Literal["accepted", "overridden"]
    outcomeTimestamp: AwareDatetime


class _Feedback(TypedDict):
    feedback: Annotated[list[_Verdict], Field(min_length=1)]


_CALL, _FEEDBACK = TypeAdapter(_Call), TypeAdapter(_Feedback)


async def _trusted(request: Request) -> None:
    """There is one Authorization header: where issuers are configured, their JWT is the token."""
    trust: Trust | None = request.app.state.cds_trust
    if trust:
        path = request.scope["path"].removeprefix(request.scope.get("root_path", ""))
        trust.verify(request.headers.get("authorization", ""), path)
    else:
        require_loopback(request)
        await require_client(request)


router = APIRouter(prefix=PREFIX, include_in_schema=False, dependencies=[Depends(_trusted)])


@router.get("")
async def discovery() -> Response:
    """Describe the one service."""
    return _send({"services": [_SERVICE]})


@router.post(f"/{SERVICE_ID}")
async def patient_view(request: Request, models: Models) -> Response:
    """Give a card for a man who was irradiated for prostate cancer, and none for anyone else."""
    try:
        return _send({"cards": await compute(_cards, models, await json_bytes(request))})
    except RefusalError as refusal:
        return _refuse(refusal)


@router.post(f"/{SERVICE_ID}/feedback")
async def feedback(request: Request) -> Response:
    """Acknowledge feedback. Nothing of it is kept: a comment may name the patient."""
    try:
        checked(_FEEDBACK, decode(await json_bytes(request)), "body")
    except RefusalError as refusal:
        return _refuse(refusal)
    return _send({})


def _cards(models: Catalogue, body: bytes) -> list[dict[str, Any]]:
    call = checked(_CALL, decode(body), "body")
    given, patient_id = call.get("prefetch") or {}, call["context"]["patientId"]
    try:
        chart = prefetch.chart_of(given, prefetch.TEMPLATES, patient_id)
    except IncompleteError:
        if _may_concern(given, patient_id):
            raise
        return []
    found = read_chart(chart, {})
    if not found.irradiated or any(error.code == "deceased" for error in found.errors):
        return []
    if unseen := prefetch.unmet(given):
        message = f"The EHR did not send {' or '.join(unseen)}, which may show hormone therapy."
        found.warn("medications_not_seen", message)
    result = score(models, found)
    if isinstance(result, Scored):
        return [cards.scored_card(result, found)]
    model = models.for_man(PredictionRequest.model_construct(**found.values))
    return [cards.unscored_card(result, found, model.label)]


def _may_concern(given: dict[str, Any], patient_id: str) -> bool:
    """Tell whether a gap in the prefetch matters: for most patients it does not."""
    try:
        return read_chart(prefetch.chart_of(given, prefetch.SCREENING, patient_id), {}).irradiated
    except IncompleteError:
        return True


def _send(document: object, status: int = 200) -> Response:
    return JSONResponse(document, status, {"Cache-Control": "no-store"})


def _refuse(refusal: RefusalError) -> Response:
    status = 412 if isinstance(refusal, IncompleteError) else 400
    return _send(Errors(errors=refusal.errors).model_dump(exclude_none=True), status)
