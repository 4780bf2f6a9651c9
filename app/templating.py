"""The Jinja environment behind every page. Whatever a template prints is escaped."""

import datetime
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from starlette.responses import HTMLResponse

from app.prediction.psa_test import PsaTest
from app.reading.history.text import Result
from app.resources import TEMPLATES


def long_date(day: datetime.date) -> str:
    """Write a date so that day and month cannot be confused."""
    return f"{day.day} {day:%B %Y}"


def short_date(day: datetime.date) -> str:
    """Write a date for a table."""
    return f"{day.day} {day:%b %Y}"


def number(value: float) -> str:
    """Write a number as it was typed, with no trailing zeros."""
    return f"{value:.12g}"


def psa(test: PsaTest | Result) -> str:
    """Write a result, with its sign if it is only a limit."""
    return "<" * test.below_limit + number(test.value)


environment = Environment(
    loader=FileSystemLoader(TEMPLATES),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
environment.filters.update(
    long_date=long_date, short_date=short_date, month="{:%B %Y}".format, number=number, psa=psa
)


def page(template: str, status_code: int = 200, **context: Any) -> HTMLResponse:
    """Render a template as a response."""
    return HTMLResponse(environment.get_template(template).render(context), status_code)
