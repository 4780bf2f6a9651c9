"""Who a model is not for, judged from what the caller says about his treatment."""

from dataclasses import dataclass

from app.prediction.notices import Assumption, Caution, Error
from app.prediction.request import PredictionRequest
from models.cohort.records import Population


@dataclass(frozen=True)
class Question:
    """A yes-or-no fact, what is assumed when it is not given, and what a yes means."""

    field: str
    assumed: str
    if_yes: str


_ASK_DOCTOR = "Your doctor can tell you what your PSA results mean."
EXCLUSIONS = (
    Question(
        "prostatectomy",
        "The prostate has not been removed.",
        f"This model is not for men whose prostate has been removed. {_ASK_DOCTOR}",
    ),
    Question(
        "brachytherapy",
        "The radiotherapy was external beam only, with no brachytherapy.",
        "This model is not for men who had brachytherapy (radioactive seeds or implants), after "
        f"which PSA follows a different course. {_ASK_DOCTOR}",
    ),
    Question(
        "salvage_adt",
        "No hormone therapy has been given since radiotherapy.",
        "This model is not for men who have had hormone therapy since radiotherapy. Hormones hold "
        f"PSA down, so the risk would look lower than it is. {_ASK_DOCTOR}",
    ),
    Question(
        "spread",
        "The cancer has not been found in lymph nodes or beyond.",
        f"This model is not for cancer that has spread to lymph nodes or beyond. {_ASK_DOCTOR}",
    ),
    Question(
        "recurred",
        "No biopsy or scan has shown a recurrence so far.",
        "This model predicts a first recurrence, so it is not for men in whom a biopsy or scan has "
        f"already shown one. {_ASK_DOCTOR}",
    ),
)
INITIAL_ADT = Question(
    "initial_adt",
    "No hormone therapy was given before or with radiotherapy.",
    "This model is not for men who had hormone therapy with their radiotherapy. Hormones hold PSA "
    f"down, so the risk would look lower than it is. {_ASK_DOCTOR}",
)
INHIBITOR = Question(
    "five_alpha_reductase_inhibitor",
    "No finasteride or dutasteride is being taken.",
    "Finasteride and dutasteride roughly halve PSA. The results were used as given, so the true "
    "risk may be higher than shown.",
)
QUESTIONS = (INITIAL_ADT, *EXCLUSIONS, INHIBITOR)


def population_of(request: PredictionRequest) -> Population:
    """Say which population a man belongs to."""
    return "radiotherapy_with_adt" if request.initial_adt else "radiotherapy_alone"


def wrong_population(his: Population, models: Population) -> list[Error]:
    """Refuse a man who is not of the model's population."""
    if his == models:
        return []
    if his == "radiotherapy_with_adt":
        return [Error(code="initial_adt", field="initial_adt", message=INITIAL_ADT.if_yes)]
    message = "This model is only for men who had hormone therapy with their radiotherapy."
    return [Error(code="other_population", field="initial_adt", message=message)]


def exclusions(request: PredictionRequest, population: Population) -> list[Error]:
    """List what rules a man out for a model of the given population."""
    return wrong_population(population_of(request), population) + [
        Error(code=question.field, field=question.field, message=question.if_yes)
        for question in EXCLUSIONS
        if getattr(request, question.field)
    ]


def cautions(request: PredictionRequest) -> list[Caution]:
    """Warn of answers that do not rule him out."""
    if not request.five_alpha_reductase_inhibitor:
        return []
    return [Caution(code=INHIBITOR.field, severity="warning", message=INHIBITOR.if_yes)]


def unanswered(request: PredictionRequest) -> list[Assumption]:
    """Say what was assumed for each question that was left out."""
    return [
        Assumption(code=question.field, message=question.assumed)
        for question in QUESTIONS
        if getattr(request, question.field) is None
    ]
