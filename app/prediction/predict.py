"""The one function that turns a request into a prediction record."""

import datetime

import numpy as np

from app.prediction import clinical, death, eligibility, outlook
from app.prediction.assess import DECIMALS, Assessment, assess
from app.prediction.notices import Assumption, RefusalError
from app.prediction.record import CurvePoint, ForecastPoint, Prediction, Risk
from app.prediction.request import PredictionRequest
from app.prediction.served import ServedModel
from app.prediction.timeline import Timeline, timeline, years_after
from models.arrays import Floats
from models.joint.predict import forecast
from models.joint.predict.sampler import Posterior

ALWAYS_ASSUMED = (
    Assumption(
        code="stays_untreated",
        message="The risk and PSA forecast assume that no salvage ADT (hormone therapy) starts.",
    ),
    Assumption(
        code="no_other_death",
        message="The risk of recurrence assumes that death from another cause does not come first.",
    ),
)
_TWO_GY = Assumption(code="fractions", message="The dose was given in fractions of 2 Gy.")
_BASELINE_FORECAST_YEARS = 8.0
_UNINFORMATIVE_PSA = 1000.0


def admit(model: ServedModel, request: PredictionRequest) -> tuple[Timeline, Assessment]:
    """Pass a request through every check that stands before any figure about him."""
    if errors := eligibility.exclusions(request, model.header.population):
        raise RefusalError(errors)
    line = timeline(request)
    return line, assess(
        model,
        line.man,
        horizon_years=request.horizon_years,
        seed=request.seed,
        known_untreated=request.salvage_adt is False,
    )


def predict(model: ServedModel, request: PredictionRequest) -> Prediction:
    """Predict for one man, or raise `RefusalError` with the reasons why not."""
    asked = request.include
    try:
        line, assessment = admit(model, request)
    except RefusalError as refusal:
        if "clinical" in asked and (found := clinical.without_risk(request)):
            first, *others = refusal.errors
            raise RefusalError([first.model_copy(update={"clinical": found}), *others]) from None
        raise
    posterior, ahead = assessment.posterior, forecast.grid(request.horizon_years)
    hazard = forecast.cumulative_hazard(posterior, ahead)
    days = [years_after(line.as_of, years) for years in ahead.tolist()]
    dying, about_age = death.hazard_of(model, request.age, line.man.as_of)
    two_gy = [_TWO_GY] if request.dose_gy and not request.fractions else []
    return Prediction(
        id=request.id,
        as_of=line.as_of,
        horizon_years=request.horizon_years,
        last_psa_date=line.tests[-1].date if line.tests else None,
        recurrence=_risk(hazard, ahead, days),
        recurrence_with_salvage_adt=_risk(
            forecast.with_salvage_adt(posterior, hazard), ahead, days
        ),
        psa_forecast=_psa_forecast(posterior, line, request.horizon_years),
        psa_used=line.tests,
        assumptions=[*ALWAYS_ASSUMED, *two_gy, *eligibility.unanswered(request)],
        warnings=[
            *model.cautions,
            *assessment.cautions,
            *eligibility.cautions(request),
            *line.cautions,
            *about_age,
        ],
        model=model.label,
        first_event=death.first_event(hazard, dying, ahead) if dying else None,
        clinical=clinical.findings(line) if "clinical" in asked else None,
        risk_history=outlook.so_far(model, request, line) if "risk_history" in asked else None,
        next_test=(
            outlook.next_test(model, request, line, posterior) if "next_test" in asked else None
        ),
        risk_crossing=(
            outlook.crossing(model, request, line, posterior) if "risk_crossing" in asked else None
        ),
    )


def _risk(hazard: Floats, ahead: Floats, days: list[datetime.date]) -> Risk:
    band = forecast.risk(hazard)
    rows = np.array([band.centre, band.lower, band.upper]).round(DECIMALS).T.tolist()
    curve = [
        CurvePoint(years_ahead=years, date=day, probability=mean, lower=lower, upper=upper)
        for years, day, (mean, lower, upper) in zip(ahead.tolist(), days, rows, strict=True)
    ]
    end = curve[-1]
    return Risk(probability=end.probability, lower=end.lower, upper=end.upper, curve=curve)


def _psa_forecast(posterior: Posterior, line: Timeline, horizon: float) -> list[ForecastPoint]:
    """Forecast at least a year, and then only while the band says something."""
    ahead = forecast.grid(horizon if line.tests else max(horizon, _BASELINE_FORECAST_YEARS))
    band = forecast.psa(posterior, line.man.as_of + ahead)
    informative = np.logical_and.accumulate((band.upper <= _UNINFORMATIVE_PSA) | (ahead <= 1))
    rows = np.array([band.centre, band.lower, band.upper]).round(3).T[informative].tolist()
    return [
        ForecastPoint(date=years_after(line.as_of, years), median=median, lower=lower, upper=upper)
        for years, (median, lower, upper) in zip(ahead.tolist(), rows, strict=False)
    ]
