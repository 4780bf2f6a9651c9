"""What surrounds every request: its id, size limit, headers, log line and metrics."""

import logging
import re
import time
import uuid
from http import HTTPMethod

from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api.docs import ASSETS_PATH
from app.api.errors import failure
from app.operations import body_limit, logs, metrics

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Permissions-Policy": "camera=(), geolocation=(), microphone=()",
}
_ASSETS = ("/static/", f"{ASSETS_PATH}/")
_PROBES = ("/healthz", "/readyz", "/metrics")
# Any other text that a caller offers as an id might be a patient's name or number.
_UUID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE)
_CALLER_LEFT = 499

log = logging.getLogger(__name__)


class Envelope:
    """The outermost middleware."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Pass a request on. An unexpected exception becomes a 500 and goes no further."""
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        request, started, status = Request(scope), time.perf_counter(), None
        state = scope.setdefault("state", {})
        offered = request.headers.get("x-request-id", "")
        request_id = offered if _UUID.fullmatch(offered) else uuid.uuid4().hex
        context = logs.request_id.set(request_id)

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS)
                headers["X-Request-ID"] = request_id
                asset = scope["path"].startswith(_ASSETS)
                headers["Cache-Control"] = "no-cache" if asset else "no-store"
                if "models" in state:
                    headers["X-Psacast-Models"] = state["models"]
                if scope["scheme"] == "https":
                    headers["Strict-Transport-Security"] = "max-age=31536000"
            await send(message)

        try:
            await self.app(scope, body_limit.limited(scope, receive), send_with_headers)
        except ClientDisconnect:
            pass
        except Exception:
            log.exception("A request failed.")
            if status is None:
                message = f"Something went wrong on our side. The request's id is {request_id}."
                await failure(request, 500, message)(scope, receive, send_with_headers)
        finally:
            _record(scope, status or _CALLER_LEFT, time.perf_counter() - started)
            logs.request_id.reset(context)


def _record(scope: Scope, status: int, seconds: float) -> None:
    """Count and log by the route's pattern: the path and query are the caller's own text."""
    route = getattr(scope.get("route"), "path", "other")
    method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
    metrics.REQUESTS.labels(method, route, status).inc()
    metrics.SECONDS.labels(route).observe(seconds)
    if route not in _PROBES:
        facts = {"method": method, "route": route, "status": status, "ms": round(1e3 * seconds, 1)}
        facts["models"] = scope["state"].get("models")
        level = logging.WARNING if status >= 500 else logging.INFO
        log.log(level, "Request", extra={"facts": facts})
