"""What the API and the pages are given for each request."""

from typing import Annotated

from fastapi import Depends, HTTPException, Request

from app.prediction.catalogue import Catalogue


async def _models(request: Request) -> Catalogue:
    catalogue: Catalogue = request.app.state.catalogue
    return catalogue


Models = Annotated[Catalogue, Depends(_models)]


async def require_client(request: Request) -> None:
    """Raise `HTTPException` 401 or 403 if the deployment demands a token and this has none."""
    if request.app.state.settings.require_client_token:
        raise HTTPException(401, "Send a token.", {"WWW-Authenticate": "Bearer"})
