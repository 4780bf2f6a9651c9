"""Predictions for one man, or for many."""

from fastapi import APIRouter, Depends, Response
from pydantic import ConfigDict, Field, SkipValidation

from app.api.errors import REFUSED
from app.api.route import JsonRoute, send
from app.dependencies import Models, require_client
from app.operations import metrics
from app.prediction.batch import check_work
from app.prediction.catalogue import Catalogue
from app.prediction.notices import Errors, RefusalError
from app.prediction.predict import predict
from app.prediction.record import Prediction
from app.prediction.request import EXAMPLE, PredictionRequest, parse_request
from app.work import compute, compute_each
from models.record import Record

MAX_BATCH = 1000

router = APIRouter(
    prefix="/api/v1/predictions",
    tags=["Predictions"],
    route_class=JsonRoute,
    responses=REFUSED,
    dependencies=[Depends(require_client)],
)


class Batch(Record):
    """Several men. A fault in one does not affect the others."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"patients": [EXAMPLE, {**EXAMPLE, "spread": True}]}]}
    )

    patients: list[SkipValidation[PredictionRequest]] = Field(max_length=MAX_BATCH)


class Refused(Errors):
    """The reasons why one man of a batch has no result."""

    id: str | None


class BatchResults(Record):
    """One entry for each man, in the order given."""

    results: list[Prediction | Refused]


@router.post("", response_model=Prediction, summary="Predict for one man")
async def predict_one(request: PredictionRequest, models: Models) -> Response:
    """Give his risk of clinical recurrence and his PSA forecast. A 200 always has a risk."""
    return send(await compute(predict, models.for_man(request), request))


@router.post("/batch", response_model=BatchResults, summary="Predict for several men")
async def predict_batch(batch: Batch, models: Models) -> Response:
    """Give each man exactly the answer that he would get alone."""
    await compute(check_work, batch.patients)
    results = await compute_each(lambda man: _answer(models, man).model_dump_json(), batch.patients)
    metrics.BATCH_PATIENTS.inc(len(results))
    # Each is written in its own turn, since writing a thousand at once would hold up other callers.
    return Response(f'{{"results":[{",".join(results)}]}}', media_type="application/json")


def _answer(models: Catalogue, document: object) -> Prediction | Refused:
    try:
        request = parse_request(document)
        return predict(models.for_man(request), request)
    except RefusalError as refusal:
        given = document.get("id") if isinstance(document, dict) else None
        return Refused(id=given if isinstance(given, str) else None, errors=refusal.errors)
