"""The calculator page. Entries travel only in the body of a POST, and are never kept."""

from collections.abc import Sequence
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from app.dependencies import Models
from app.pages import charts, labels
from app.pages.form import Form
from app.prediction import words
from app.prediction.assess import RISING_BEYOND_MODEL
from app.prediction.catalogue import Catalogue
from app.prediction.notices import Error, RefusalError
from app.prediction.predict import predict
from app.prediction.request import MAX_TESTS
from app.prediction.served import ServedModel
from app.prediction.timeline import timeline
from app.templating import page
from app.work import compute

router = APIRouter(include_in_schema=False)


@router.get("/")
async def blank(models: Models) -> HTMLResponse:
    """Show the empty form."""
    return _page(models.default, Form())


@router.get("/example")
async def example(models: Models) -> HTMLResponse:
    """Show the form filled in for an invented man."""
    return _page(models.default, Form.example(), is_example=True)


@router.post("/")
async def submit(request: Request, models: Models) -> HTMLResponse:
    """Show the result, or what stands in its way, above the form as it was typed."""
    data = await request.form(max_files=0, max_fields=2 * MAX_TESTS + 100)
    form = Form.posted(data)
    if "more_rows" in data:
        return _page(models.default, form)
    return await compute(_result, models, form)


def _result(models: Catalogue, form: Form) -> HTMLResponse:
    model = models.default
    try:
        request = form.request()
        model = models.for_man(request)
        prediction = predict(model, request)
    except RefusalError as refusal:
        if RISING_BEYOND_MODEL not in refusal.errors:
            return _page(model, form, refusal.errors)
        line = timeline(request)
        chart = charts.psa_chart(line.radiotherapy_end, line.as_of, line.tests)
        others = [error for error in refusal.errors if error != RISING_BEYOND_MODEL]
        return _page(model, form, others, withheld=RISING_BEYOND_MODEL, psa_chart=chart)
    psa_chart = charts.psa_chart(
        request.radiotherapy_end, prediction.as_of, prediction.psa_used, prediction.psa_forecast
    )
    return _page(
        model,
        form,
        prediction=prediction,
        risk_chart=charts.risk_chart(prediction),
        psa_chart=psa_chart,
    )


def _page(
    model: ServedModel, form: Form, errors: Sequence[Error] = (), **shown: Any
) -> HTMLResponse:
    response = page(
        "calculator.html",
        422 if errors or "withheld" in shown else 200,
        model=model,
        form=form,
        errors={error.field: error for error in errors},
        labels=labels,
        words=words,
        **shown,
    )
    response.headers["Cache-Control"] = "no-store"
    return response
