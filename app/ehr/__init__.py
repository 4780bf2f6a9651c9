"""FHIR and CDS Hooks: two views of the one prediction, for electronic health records."""

from fastapi import FastAPI

from app.ehr.edge import Edge
from app.ehr.fhir import routes as fhir
from app.ehr.hooks import routes as hooks
from app.ehr.hooks.trust import Trust
from app.ehr.settings import EhrSettings


def install(app: FastAPI) -> None:
    """Add both interfaces. Settings or keys that cannot be used stop the service here."""
    settings = EhrSettings.read()
    app.state.cds_trust = Trust.of(settings)
    app.include_router(fhir.router)
    app.include_router(hooks.router)
    app.add_middleware(Edge, origins=settings.cors_origins)
