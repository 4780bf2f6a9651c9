"""What the API and the pages are given for each request."""

from typing import Annotated

from fastapi import Depends, Request

from app.prediction.catalogue import Catalogue


async def _models(request: Request) -> Catalogue:
    catalogue: Catalogue = request.app.state.catalogue
    return catalogue


Models = Annotated[Catalogue, Depends(_models)]
