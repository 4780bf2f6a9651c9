"""What an orchestrator and a monitor ask."""

from typing import Literal

from fastapi import APIRouter, HTTPException, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from pydantic import Field

from app.dependencies import live_of
from app.operations import metrics
from app.prediction.notices import Errors
from models.record import Record

router = APIRouter(tags=["Operations"])


class Health(Record):
    """The process is running."""

    status: Literal["ok"] = "ok"


class Readiness(Health):
    """The worker can predict."""

    models: dict[str, str] = Field(description="The active model's id, by population.")
    database: Literal["up", "down"] = Field(description="Predictions go on while it is down.")


@router.get("/healthz", summary="Is it running?")
async def healthz() -> Health:
    """Answer whatever the state of the model and the database."""
    return Health()


@router.get("/readyz", summary="Can it predict?", responses={503: {"model": Errors}})
async def readyz(request: Request) -> Readiness:
    """Answer 503 unless every active model is loaded."""
    live = live_of(request)
    snapshot = live.snapshot
    if not live.ready or snapshot.catalogue is None:
        cause = "No active model is loaded" if live.database_up else "The database is down"
        raise HTTPException(503, f"{cause}. The service's log gives the reason.")
    return Readiness(
        models={m.header.population: m.label.id for m in snapshot.catalogue.models},
        database="up" if live.database_up else "down",
    )


@router.get("/metrics", include_in_schema=False)
async def prometheus(request: Request) -> Response:
    """Give the metrics of all workers."""
    metrics.report(live_of(request))
    return Response(metrics.exposition(), media_type=CONTENT_TYPE_PLAIN_0_0_4)
