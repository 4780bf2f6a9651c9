"""How every JSON route reads its body and writes its answer."""

import json
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel

from app.dependencies import require_client
from app.reading.files import strict_json


class _StrictRequest(Request):
    async def json(self) -> Any:
        try:
            return strict_json(await self.body())
        except ValueError as error:
            raise json.JSONDecodeError(str(error), "", 0) from None


class JsonRoute(APIRoute):
    """A route whose body must be strict JSON."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        """Wrap FastAPI's handler."""
        handler = super().get_route_handler()
        guarded = any(needs.dependency is require_client for needs in self.dependencies)

        async def strict(request: Request) -> Response:
            if guarded:
                # FastAPI reads and parses the body before it runs dependencies.
                await require_client(request)
            return await handler(_StrictRequest(request.scope, request.receive))

        return strict


def send(record: BaseModel, status_code: int = 200) -> Response:
    """Send a record that was checked when it was built, without checking it again."""
    return Response(record.model_dump_json(), status_code, media_type="application/json")
