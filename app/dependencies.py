"""What the API and the pages are given for each request."""

from typing import Annotated

from fastapi import Depends, HTTPException, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.requests import HTTPConnection
from fastapi.security import HTTPBearer

from app.prediction.catalogue import Catalogue
from app.prediction.notices import RefusalError
from app.prediction.served import ServedModel
from app.registry import tokens
from app.registry.live import Live
from models.errors import ModelFileError

NOT_PINNABLE = "No model with this id has been active here, or it has been withdrawn."


def live_of(request: HTTPConnection) -> Live:
    """Give this worker's copy of the registry."""
    live: Live = request.app.state.live
    return live


async def active_models(request: Request) -> Catalogue:
    """Give the active models, which stay the same for the whole request."""
    if (catalogue := live_of(request).snapshot.catalogue) is None:
        raise _not_ready()
    return catalogue


async def pinned_model(request: Request, model_id: str) -> ServedModel | None:
    """Give a model that is or was active and has not been withdrawn."""
    live = live_of(request)
    if model_id not in live.snapshot.pinnable:
        await _catch_up(live)
    snapshot = live.snapshot
    for model in snapshot.catalogue.models if snapshot.catalogue else ():
        if model.label.id == model_id:
            return model
    if model_id not in snapshot.pinnable:
        if not (live.database_up or live.fixed):
            raise _not_ready()
        return None
    try:
        return await run_in_threadpool(live.load, snapshot.pinnable[model_id])
    except ModelFileError as error:
        raise _not_ready() from error


async def _models(
    request: Request,
    model: Annotated[
        str | None,
        Query(description="The id of a model that was once active, to repeat an old answer."),
    ] = None,
) -> Catalogue:
    if model is None:
        catalogue = await active_models(request)
    elif pinned := await pinned_model(request, model):
        catalogue = Catalogue((pinned,))
    else:
        raise RefusalError.because("model_not_available", "model", NOT_PINNABLE)
    request.state.models = catalogue.ids
    return catalogue


Models = Annotated[Catalogue, Depends(_models)]


class Bearer(HTTPBearer):
    """The `Authorization: Bearer` header. Being a security scheme puts it in the API's docs."""

    def __init__(self) -> None:
        super().__init__(scheme_name="Token", auto_error=False)

    async def secret(self, request: HTTPConnection) -> str:
        """Give the token that was sent, or raise `HTTPException` 401."""
        if (sent := await super().__call__(request)) is None:
            raise self.unauthorized("Send a token, as the header Authorization: Bearer TOKEN.")
        return sent.credentials

    @staticmethod
    def unauthorized(message: str = "This token is unknown or has been revoked.") -> HTTPException:
        """Make the answer to a missing or wrong token."""
        return HTTPException(401, message, {"WWW-Authenticate": "Bearer"})


class _Client(Bearer):
    async def __call__(self, request: HTTPConnection) -> None:
        """Raise `HTTPException` 401 if the deployment demands a token and this has none."""
        live = live_of(request)
        if not live.settings.require_client_token:
            return
        digest = tokens.digest(await self.secret(request))
        if digest not in (live.snapshot.tokens or ()):
            await _catch_up(live)
        if (known := live.snapshot.tokens) is None:
            raise _not_ready()
        if digest not in known:
            raise self.unauthorized()


require_client = _Client()


async def _catch_up(live: Live) -> None:
    """Look for a token or model that is newer than the last poll."""
    if live.database_up:
        await run_in_threadpool(live.refresh)


def _not_ready() -> HTTPException:
    message = "The service cannot load its model or its settings just now. Try again shortly."
    return HTTPException(503, message, {"Retry-After": "5"})
