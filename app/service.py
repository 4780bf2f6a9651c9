"""The web service, put together."""

import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from app import ehr
from app.admin import api as admin_api
from app.admin import pages as admin_pages
from app.api import docs, errors, models, predictions, psa_history, regimes
from app.operations import health, metrics
from app.operations.envelope import Envelope
from app.pages import calculator
from app.registry.live import Live
from app.resources import STATIC
from app.settings import Settings


def create_app(settings: Settings | None = None) -> FastAPI:
    """Build the service. If the database cannot give it a model, it runs but is not ready."""
    settings = settings or Settings.read()
    live = Live(settings, metrics.report)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with live.following():
            yield

    app = FastAPI(
        title="psacast",
        version=version("psacast"),
        description=docs.DESCRIPTION,
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
        # FastAPI's own telemetry would export exceptions' messages, which can quote a request.
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.live = live
    for routes in (
        predictions,
        psa_history,
        regimes,
        models,
        docs,
        calculator,
        admin_api,
        admin_pages,
        health,
    ):
        app.include_router(routes.router)
    app.mount("/static", StaticFiles(directory=STATIC))
    app.mount(docs.ASSETS_PATH, docs.assets)
    errors.install(app)
    ehr.install(app)
    app.add_middleware(Envelope)  # Last, so that it surrounds any other.
    _freeze_imports()
    return app


@cache
def _freeze_imports() -> None:
    """Keep the libraries out of garbage collection, once for the process.

    Parsing a large bundle sets off a full collection, which otherwise takes longer than the answer.
    """
    gc.collect()
    gc.freeze()
