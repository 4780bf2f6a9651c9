"""From a chart to a prediction, or to the reasons why there is none. Both views begin here."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from typing import Any

from app.ehr.record import exclusions, psa, radiotherapy, tumour
from app.ehr.record.cancer import Cancers
from app.ehr.record.chart import Chart
from app.ehr.record.elements import span
from app.ehr.record.findings import Claim, Findings
from app.prediction import eligibility, words
from app.prediction.catalogue import Catalogue
from app.prediction.notices import Caution, Error, RefusalError
from app.prediction.predict import predict
from app.prediction.record import Prediction
from app.prediction.request import PredictionRequest, parse_request

_MOST_ERRORS = 50


@dataclass(frozen=True)
class Scored:
    """A prediction, with the warnings from the model and from reading the record."""

    prediction: Prediction
    warnings: list[Caution]

    @property
    def sentence(self) -> str:
        """Put the risk in words."""
        risk = self.prediction.recurrence
        return (
            f"Of 100 men like him, {words.of_100(risk.probability)} would have a clinical "
            f"recurrence (a positive biopsy or a metastasis) by {risk.curve[-1].date} without "
            f"salvage ADT (95% interval: {words.range_of_100(risk.lower, risk.upper)})."
        )


def read_chart(chart: Chart, supplied: dict[str, Any]) -> Findings:
    """Find everything that the model asks for."""
    found, cancers = Findings(supplied), Cancers(chart)
    signs: tumour.Signs = defaultdict(list)
    start = radiotherapy.read(chart, cancers, found)
    tumour.read(chart, cancers, found, signs)
    hormones = exclusions.read(chart, cancers, found, signs)
    psa.read(chart, found, start and min(start, hormones or start))
    _patient(chart, found)
    return found


def score(models: Catalogue, found: Findings) -> Scored | list[Error]:
    """Predict, if the record leaves no doubt. What rules him out is said before what is missing."""
    try:
        if found.errors:
            partial = PredictionRequest.model_construct(**found.values)
            population = models.for_man(partial).header.population
            return (eligibility.exclusions(partial, population) + found.errors)[:_MOST_ERRORS]
        request = parse_request(found.values)
        prediction = predict(models.for_man(request), request)
    except RefusalError as refusal:
        return refusal.errors[:_MOST_ERRORS]
    return Scored(prediction, prediction.warnings + found.cautions)


def _patient(chart: Chart, found: Findings) -> None:
    if chart.subject is None:
        found.refuse("missing_patient", None, "The record has no Patient and names no subject.")
    if chart.patient is None:
        return
    patient = chart.patient.resource
    if patient.get("deceasedBoolean") or patient.get("deceasedDateTime"):
        found.refuse("deceased", None, "The record says that he has died.")
    born = span(patient.get("birthDate"), date.fromisoformat)
    end: date | None = found.values.get("radiotherapy_end")
    if end is None or "birthDate" not in patient:
        return
    oldest, youngest = (
        end.year - day.year - ((end.month, end.day) < (day.month, day.day))
        for day in (born.first, born.last)
    )
    if oldest - youngest > 1:
        found.skip(chart.patient, "Its birthDate cannot be read.")
    else:
        claims = [Claim(chart.patient, oldest)]
        found.settle("age", "his age", claims, agree=lambda one, other: abs(one - other) <= 1)
