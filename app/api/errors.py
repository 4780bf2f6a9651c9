"""Every failure leaves the service as a list of `errors`, and none echoes a request into a log."""

import logging
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from app.api.route import send
from app.prediction.notices import Error, Errors, RefusalError
from app.registry.errors import ConflictError, NotFoundError, UnavailableError
from app.templating import page
from models.errors import ModelFileError

REFUSED: dict[int | str, dict[str, Any]] = {
    422: {"model": Errors, "description": "No result, for the reasons listed."}
}
_STATUS_CODES = {413: "too_large"}

log = logging.getLogger(__name__)


def install(app: FastAPI) -> None:
    """Register the handlers."""

    @app.exception_handler(RefusalError)
    async def refused(request: Request, refusal: RefusalError) -> Response:
        if _wants_page(request):
            return failure(request, 422, " ".join(error.message for error in refusal.errors))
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
    async def failed(request: Request, error: HTTPException) -> Response:
        response = failure(request, error.status_code, error.detail)
        response.headers.update(error.headers or {})
        return response

    @app.exception_handler(NotFoundError)
    async def not_found(request: Request, error: NotFoundError) -> Response:
        return failure(request, 404, str(error))

    @app.exception_handler(ConflictError)
    @app.exception_handler(ModelFileError)
    async def conflict(request: Request, error: Exception) -> Response:
        return failure(request, 409, str(error))

    @app.exception_handler(UnavailableError)
    async def unavailable(request: Request, error: UnavailableError) -> Response:
        log.error(str(error))
        message = "The database cannot be used just now. Try again shortly."
        return await failed(request, HTTPException(503, message, {"Retry-After": "5"}))


def failure(request: Request, status: int, message: str) -> Response:
    """Answer with `errors`, or with a page if a browser asked for one."""
    if _wants_page(request):
        return page("failure.html", status, title=HTTPStatus(status).phrase, message=message)
    code = _STATUS_CODES.get(status, HTTPStatus(status).name.lower())
    return send(Errors(errors=[Error(code=code, field=None, message=message)]), status)


def _wants_page(request: Request) -> bool:
    accepts_html = request.headers.get("accept", "").startswith("text/html")
    return accepts_html and not request.scope["path"].startswith("/api/")
