"""The web service, put together."""

from importlib.metadata import version

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from app.api import docs, errors, models, predictions
from app.pages import calculator
from app.prediction.catalogue import Catalogue
from app.prediction.served import ServedModel
from app.reading.model import read_model
from app.resources import STATIC
from app.settings import Settings

MAX_BODY_BYTES = 10_000_000


def create_app(settings: Settings | None = None) -> FastAPI:
    """Build the service. A model that cannot be loaded stops it here."""
    settings = settings or Settings()
    app = FastAPI(
        title="psacast",
        version=version("psacast"),
        description=docs.DESCRIPTION,
        docs_url=None,
        redoc_url=None,
    )
    app.state.settings = settings
    app.state.catalogue = Catalogue((ServedModel(read_model(settings.model)),))
    for router in (predictions.router, models.router, docs.router, calculator.router):
        app.include_router(router)
    app.mount("/static", StaticFiles(directory=STATIC))
    app.mount(docs.ASSETS_PATH, docs.assets)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_BODY_BYTES)
    errors.install(app)
    return app
