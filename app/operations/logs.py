"""Logs as JSON lines that cannot carry patient data.

An exception's message, or a library's, may quote its input. So an exception is logged as its type
and the places that it passed through, and a library's message as the place that it came from.
"""

import datetime
import json
import logging
import traceback
from contextvars import ContextVar
from typing import Any

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

_TRUSTED = ("app.", "uvicorn.error")


class JsonFormatter(logging.Formatter):
    """One line for each record. Facts passed as `extra={"facts": {...}}` become its fields."""

    def format(self, record: logging.LogRecord) -> str:
        """Write the line."""
        time = datetime.datetime.fromtimestamp(record.created, datetime.UTC)
        line: dict[str, Any] = {
            "time": time.isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "pid": record.process,
        }
        if record.name.startswith(_TRUSTED):
            line |= {"message": record.getMessage().strip(), **getattr(record, "facts", {})}
        else:
            line["message"] = f"Message withheld, from {record.pathname}:{record.lineno}"
        if current := request_id.get():
            line["request_id"] = current
        if record.exc_info:
            line["exceptions"] = _chain(record.exc_info[1])
        return json.dumps(line)


def _chain(error: BaseException | None) -> list[dict[str, Any]]:
    chain: list[dict[str, Any]] = []
    while error is not None and len(chain) < 5:
        frames = [
            f"{frame.f_code.co_filename}:{line} in {frame.f_code.co_name}"
            for frame, line in traceback.walk_tb(error.__traceback__)
        ]
        chain.append({"type": type(error).__name__, "frames": frames})
        error = error.__cause__ or error.__context__
    return chain


def _formatter() -> JsonFormatter:
    logging.captureWarnings(True)
    return JsonFormatter()


def configuration(level: str) -> dict[str, Any]:
    """Give the logging set-up that Uvicorn applies in each worker."""
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"json": {"()": f"{__name__}._formatter"}},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
        "root": {"handlers": ["stderr"], "level": "WARNING"},
        "loggers": {name: {"level": level.upper()} for name in ("app", "uvicorn.error")},
    }
