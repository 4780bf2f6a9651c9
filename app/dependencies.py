"""What the API and the pages are given for each request."""

from typing import Annotated

from fastapi import Depends, Request

from app.prediction.served import ServedModel


async def _active_model(request: Request) -> ServedModel:
    model: ServedModel = request.app.state.model
    return model


ActiveModel = Annotated[ServedModel, Depends(_active_model)]
