"""Every failure leaves the service as a list of `errors`, and none echoes a request into a log."""

from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from app.api.route import send
from app.prediction.notices import Errors, RefusalError

REFUSED: dict[int | str, dict[str, Any]] = {
    422: {"model": Errors, "description": "No result, for the reasons listed."}
}
_STATUS_CODES = {413: "too_large"}


def install(app: FastAPI) -> None:
    """Register the handlers."""

    @app.exception_handler(RefusalError)
    async def refused(_: Request, refusal: RefusalError) -> Response:
        return send(Errors(errors=refusal.errors), 422)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        if first["type"] == "json_invalid":
            message = f"The body is not valid JSON: {first['ctx']['error']}."
            return await refused(request, RefusalError.because("invalid_json", None, message))
        if isinstance(error.body, bytes) or tuple(first["loc"]) == ("body",):
            message = "Send a JSON object, with the header Content-Type: application/json."
            return await refused(request, RefusalError.because("invalid_json", None, message))
        problems = [{**problem, "loc": problem["loc"][1:]} for problem in error.errors()]
        return await refused(request, RefusalError.invalid(problems))

    @app.exception_handler(HTTPException)
    async def failed(_: Request, error: HTTPException) -> Response:
        status = error.status_code
        code = _STATUS_CODES.get(status, HTTPStatus(status).name.lower())
        response = send(
            Errors(errors=RefusalError.because(code, None, error.detail).errors), status
        )
        response.headers.update(error.headers or {})
        return response
