"""Interactive API documentation that loads nothing from another host."""

from fastapi import APIRouter
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles

from app.templating import page

DESCRIPTION = """
A PSA forecast and the risk of clinical recurrence after radiotherapy for prostate cancer.

PSA is in ng/mL, probabilities run from 0 to 1, and intervals are 95%. Every risk assumes that death
from another cause does not come first. Show each result's `warnings` and `assumptions` with it.
Nothing that is sent is stored or logged. The men in the examples are invented.
"""
ASSETS_PATH = "/docs-assets"

assets = StaticFiles(packages=[("fastapi_offline", "static")])
router = APIRouter(include_in_schema=False)


@router.get("/docs")
async def swagger() -> HTMLResponse:
    """Show Swagger UI."""
    return page("api_docs.html", assets=ASSETS_PATH)
