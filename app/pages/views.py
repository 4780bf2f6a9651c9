"""What he sees: the form, his result, or the reason why there is none."""

import datetime
from collections.abc import Sequence
from typing import Any, get_args

from fastapi.responses import HTMLResponse

from app.pages import charts, labels
from app.pages.form import Form
from app.pages.regimes import regime_section
from app.prediction import clinical, eligibility, words
from app.prediction.assess import RISING_BEYOND_MODEL
from app.prediction.catalogue import Catalogue
from app.prediction.notices import Error, RefusalError
from app.prediction.predict import predict
from app.prediction.request import PredictionRequest, Section
from app.prediction.served import ServedModel
from app.prediction.timeline import timeline
from app.templating import page

NOT_KEPT = {"Cache-Control": "no-store"}
_WITHHELD = RISING_BEYOND_MODEL.code
_NOT_HIS_MISTAKE = {
    "beyond_followup",
    "dose_out_of_range",
    "outside_training_range",
    "stale_psa",
}


def form_page(
    models: Catalogue, form: Form, errors: Sequence[Error] = (), **shown: Any
) -> HTMLResponse:
    """Show the form as it was typed, with each mistake beside its box."""
    model = models.for_man(form.answers())
    by_box = {error.field: error for error in errors}
    no_model = () if models.of("radiotherapy_with_adt") else (eligibility.INITIAL_ADT,)
    if_yes = {question.field: question.if_yes for question in (*eligibility.EXCLUSIONS, *no_model)}
    status = 422 if errors else 200
    # The form is shown before it is known which model is his, so it asks what any of them uses.
    headers = [served.header for served in models.models]
    shown["asks_age"] = any(header.mortality for header in headers)
    shown["needs_dose"] = any("dose" in header.specification.covariates for header in headers)
    return _page("calculator.html", status, model, form, errors=by_box, if_yes=if_yes, **shown)


def outcome_page(models: Catalogue, form: Form) -> HTMLResponse:
    """Show his result. Being outside the model gets an explanation, and a mistake the form."""
    answers = form.answers()
    model = models.for_man(answers)
    ruled_out = eligibility.exclusions(answers, model.header.population)
    request = None
    try:
        request = form.request()
        prediction = predict(model, request.model_copy(update={"include": [*get_args(Section)]}))
    except RefusalError as refusal:
        errors = refusal.errors
        if ruled_out:
            return _no_risk(model, form, request, ruled_out, ruled_out=True)
        codes = {error.code for error in errors}
        if _WITHHELD in codes or codes <= _NOT_HIS_MISTAKE:
            return _no_risk(model, form, request, errors, ruled_out=False)
        return form_page(models, form, errors)
    return _page(
        "result.html",
        200,
        model,
        form,
        request=request,
        line=timeline(request),
        prediction=prediction,
        clinical=prediction.clinical,
        regimes=regime_section(model, request),
    )


def _no_risk(
    model: ServedModel,
    form: Form,
    request: PredictionRequest | None,
    reasons: Sequence[Error],
    *,
    ruled_out: bool,
) -> HTMLResponse:
    found = clinical.without_risk(request) if request else None
    return _page(
        "no_risk.html",
        422,
        model,
        form,
        request=request,
        line=timeline(request) if request and found else None,
        clinical=found,
        cautions=eligibility.cautions(request) if request else [],
        withheld=next((reason for reason in reasons if reason.code == _WITHHELD), None),
        reasons=[reason for reason in reasons if reason.code != _WITHHELD],
        ruled_out=ruled_out,
    )


def _page(template: str, status: int, model: ServedModel, form: Form, **shown: Any) -> HTMLResponse:
    tools = {"labels": labels, "words": words, "charts": charts, "today": datetime.date.today()}
    response = page(template, status, model=model, form=form, **tools, **shown)
    response.headers.update(NOT_KEPT)
    return response
