"""The Jinja environment behind every page. Whatever a template prints is escaped."""

import datetime
from typing import Any

from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from app.resources import TEMPLATES


def long_date(day: datetime.date) -> str:
    """Write a date so that day and month cannot be confused."""
    return f"{day.day} {day:%B %Y}"


environment = Environment(
    loader=FileSystemLoader(TEMPLATES),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
environment.filters["long_date"] = long_date


def page(template: str, status_code: int = 200, **context: Any) -> HTMLResponse:
    """Render a template as a response."""
    return HTMLResponse(environment.get_template(template).render(context), status_code)
