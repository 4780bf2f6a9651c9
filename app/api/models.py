"""The model card."""

from fastapi import APIRouter, HTTPException, Request, Response

from app.api.errors import REFUSED
from app.api.route import send
from app.dependencies import NOT_PINNABLE, active_models, pinned_model
from app.prediction.served import ModelCard
from models.cohort.records import Population

router = APIRouter(prefix="/api/v1/models", tags=["Models"], responses=REFUSED)


@router.get("/active", response_model=ModelCard, summary="Describe the model that answers")
async def active(request: Request, population: Population = "radiotherapy_alone") -> Response:
    """Say what it was fitted to, how well the fit converged, and what it estimated."""
    if (model := (await active_models(request)).of(population)) is None:
        raise HTTPException(404, f"No model is active for the population {population}.")
    return send(model.card)


@router.get("/{id}", response_model=ModelCard, summary="Describe a model that has answered")
async def by_id(request: Request, id: str) -> Response:
    """Give the card of any model that can be pinned."""
    if (model := await pinned_model(request, id)) is None:
        raise HTTPException(404, NOT_PINNABLE)
    return send(model.card)
