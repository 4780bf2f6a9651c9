"""The model card."""

from fastapi import APIRouter, HTTPException, Response

from app.api.errors import REFUSED
from app.api.route import send
from app.dependencies import Models
from app.prediction.served import ModelCard
from models.cohort.records import Population

router = APIRouter(prefix="/api/v1/models", tags=["Models"], responses=REFUSED)


@router.get("/active", response_model=ModelCard, summary="Describe the model that answers")
async def active(models: Models, population: Population = "radiotherapy_alone") -> Response:
    """Say what it was fitted to, how well the fit converged, and what it estimated."""
    if (model := models.of(population)) is None:
        raise HTTPException(404, f"No model is active for the population {population}.")
    return send(model.card)
