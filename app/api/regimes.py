"""Recurrence-free years under each PSA threshold for starting salvage ADT."""

from fastapi import APIRouter, Depends, Response

from app.api.errors import REFUSED
from app.api.route import JsonRoute, send
from app.dependencies import Models, require_client
from app.prediction import regimes
from app.prediction.notices import Errors, RefusalError
from app.prediction.regime_record import ManRegimes, PopulationRegimes, RegimeRequest
from app.work import compute
from models.cohort.records import Population

router = APIRouter(
    prefix="/api/v1/regimes",
    tags=["Regimes"],
    route_class=JsonRoute,
    responses=REFUSED | {404: {"model": Errors, "description": "The model has no regime results."}},
)


@router.get("", response_model=PopulationRegimes, summary="Compare thresholds for all men")
async def population_regimes(
    models: Models, population: Population = "radiotherapy_alone"
) -> Response:
    """Give what would happen if every man followed each threshold from the end of radiotherapy."""
    model = models.of(population)
    if model is None or model.regimes is None:
        return _none()
    return send(regimes.for_population(model, model.regimes))


@router.post(
    "",
    response_model=ManRegimes,
    summary="Compare thresholds for one man",
    dependencies=[Depends(require_client)],
)
async def man_regimes(request: RegimeRequest, models: Models) -> Response:
    """Give the weighted estimate for men like him, and his own projection from the joint model."""
    model = models.for_man(request)
    if model.regimes is None:
        return _none()
    return send(await compute(regimes.for_man, model, model.regimes, request))


def _none() -> Response:
    message = "No active model for this population has regime results."
    return send(Errors(errors=RefusalError.because("no_regimes", None, message).errors), 404)
