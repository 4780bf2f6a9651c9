"""What surrounds the EHR interfaces: CORS, and an OperationOutcome for any FHIR failure."""

from collections.abc import Sequence
from http import HTTPStatus

from pydantic import ValidationError
from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.ehr.body import FHIR_JSON
from app.ehr.fhir import routes as fhir
from app.ehr.fhir.outcome import outcome
from app.ehr.hooks import routes as hooks
from app.prediction.notices import Error, Errors


def _under(scope: Scope, prefix: str) -> bool:
    path: str = scope.get("path", "").removeprefix(scope.get("root_path", ""))
    return scope["type"] == "http" and f"{path}/".startswith(f"{prefix}/")


class Edge:
    """Applies to `/fhir` and `/cds-services`, and leaves the rest of the service alone."""

    def __init__(self, app: ASGIApp, origins: Sequence[str]) -> None:
        self._app = app
        self._shared = CORSMiddleware(
            self._inner,
            allow_origins=origins,
            allow_methods=["GET", "POST"],
            allow_headers=["Authorization", "Content-Type", "Prefer"],
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Pass a request on."""
        ours = _under(scope, fhir.PREFIX) or _under(scope, hooks.PREFIX)
        await (self._shared if ours else self._app)(scope, receive, send)

    async def _inner(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not _under(scope, fhir.PREFIX):
            await self._app(scope, receive, send)
            return
        failure: Message | None = None
        body, started = b"", False

        async def watch(message: Message) -> None:
            nonlocal failure, body, started
            if message["type"] == "http.response.start":
                started = True
                media_type = Headers(raw=message["headers"]).get("content-type", "")
                if message["status"] >= 400 and not media_type.startswith(FHIR_JSON):
                    failure = message
            if failure is None:
                await send(message)
            elif message["type"] == "http.response.body":
                body += message.get("body", b"")
                if not message.get("more_body"):
                    await _restated(failure, body)(scope, receive, send)

        try:
            await self._app(scope, receive, watch)
        except Exception:
            if not started:
                await _restated({"status": 500, "headers": []}, b"")(scope, receive, send)
            raise


def _restated(start: Message, body: bytes) -> Response:
    """Put a failure from any other layer into FHIR's terms, keeping its status and headers."""
    status = HTTPStatus(start["status"])
    try:
        errors = Errors.model_validate_json(body).errors
    except ValidationError:
        code = "too_large" if status == 413 else status.name.lower()
        errors = [Error(code=code, field=None, message=f"{status.phrase}.")]
    response = fhir.send(outcome(errors, status), status)
    replaced = {name for name, _ in response.raw_headers}
    response.raw_headers += [pair for pair in start["headers"] if pair[0].lower() not in replaced]
    return response
