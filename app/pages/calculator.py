"""The calculator's routes. Entries travel only in the body of a POST, and are never kept."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse
from starlette.datastructures import UploadFile

from app.dependencies import Models
from app.pages import saved
from app.pages.form import MAX_UNREAD, Form
from app.pages.importing import bring_in
from app.pages.views import NOT_KEPT, form_page, outcome_page
from app.prediction.catalogue import Catalogue
from app.prediction.limits import HIGHEST_DOSE, LOWEST_DOSE
from app.prediction.request import MAX_TESTS
from app.reading.history.files import MAX_BYTES
from app.templating import page
from app.work import compute

_FILES = ("saved_file", "history_file")
_MAX_FIELDS = 2 * MAX_TESTS + 5 * MAX_UNREAD + 100

router = APIRouter(include_in_schema=False)


@router.get("/")
async def blank(models: Models) -> HTMLResponse:
    """Show the empty form."""
    return form_page(models, Form())


@router.get("/example")
async def example(models: Models) -> HTMLResponse:
    """Show the form filled in for an invented man."""
    return form_page(models, Form.example(), is_example=True)


@router.get("/who-it-is-for")
async def who_it_is_for(models: Models) -> HTMLResponse:
    """Say whom the active models are for."""
    populations = [model.header.population for model in models.models]
    return page(
        "who_it_is_for.html",
        model=models.default,
        populations=populations,
        lowest_dose=LOWEST_DOSE,
        highest_dose=HIGHEST_DOSE,
    )


@router.get("/how-it-works")
async def how_it_works(models: Models) -> HTMLResponse:
    """Explain the method, with the card of each active model."""
    return page("how_it_works.html", cards=[model.card for model in models.models])


@router.post("/")
async def submit(request: Request, models: Models) -> Response:
    """Act on the button that he pressed."""
    async with request.form(max_files=len(_FILES), max_fields=_MAX_FIELDS) as data:
        uploads = {
            name: await file.read(MAX_BYTES + 1)
            for name in _FILES
            if isinstance(file := data.get(name), UploadFile) and file.filename
        }
    form, action = Form.posted(data), "remove" if "remove" in data else data.get("action", "result")
    # Whatever he pressed, he sees what was read before it counts.
    if uploads or form.pasted:
        return await compute(_preview, models, form, uploads, str(data.get("date_order", "")))
    if action == "save" and len(form.rows) <= MAX_TESTS and len(form.unread) <= MAX_UNREAD:
        attachment = {"Content-Disposition": f'attachment; filename="{saved.FILE_NAME}"'}
        return Response(saved.save(form), 200, NOT_KEPT | attachment, "application/json")
    if action != "result":
        return form_page(models, form, nothing_to_read=action == "read")
    return await compute(outcome_page, models, form)


def _preview(models: Catalogue, form: Form, uploads: dict[str, bytes], order: str) -> HTMLResponse:
    imported = bring_in(form, uploads, order)
    return form_page(models, imported.form, imported.errors, imported=imported)
