"""FHIR and CDS Hooks: two views of the one prediction, for electronic health records."""

import gc
from functools import cache

from fastapi import FastAPI

from app.ehr.edge import Edge
from app.ehr.fhir import routes as fhir
from app.ehr.hooks import routes as hooks
from app.ehr.hooks.trust import Trust
from app.ehr.settings import read_settings


def install(app: FastAPI) -> None:
    """Add both interfaces. Settings or keys that cannot be used stop the service here."""
    settings = read_settings()
    app.state.cds_trust = Trust.of(settings)
    app.include_router(fhir.router)
    app.include_router(hooks.router)
    app.add_middleware(Edge, origins=settings.cors_origins)
    _freeze_imports()


@cache
def _freeze_imports() -> None:
    """Keep the libraries out of garbage collection, once for the process.

    Parsing a large bundle sets off a full collection, which otherwise takes longer than the answer.
    """
    gc.collect()
    gc.freeze()
