"""The prediction record. The JSON API sends it as it is; every other interface is a view of it."""

import datetime

from pydantic import Field

from app.prediction.notices import Assumption, Caution
from app.prediction.request import PsaTest
from app.prediction.sections import Clinical, NextTest, RiskCrossing, RiskHistory, optional
from models.joint.header import TrainingData
from models.record import Record


class Chance(Record):
    """A probability with its 95% interval."""

    probability: float
    lower: float
    upper: float


class CurvePoint(Chance):
    """The chance of clinical recurrence between `as_of` and a later day."""

    years_ahead: float
    date: datetime.date


class Risk(Chance):
    """The chance of clinical recurrence within the horizon, if he does not die first."""

    curve: list[CurvePoint]


class FirstEvent(Record):
    """Which comes first within the horizon, without salvage ADT. The three chances sum to 1."""

    recurrence: Chance
    death: Chance = Field(description="From another cause, before any recurrence.")
    neither: Chance


class ForecastPoint(Record):
    """The median and 95% band, in ng/mL, of a PSA test on a day, without salvage ADT."""

    date: datetime.date
    median: float
    lower: float
    upper: float


class ModelLabel(Record):
    """The model that gave a result."""

    id: str
    name: str
    training_data: TrainingData
    validation: str = Field(description="What is known of its accuracy, in words.")


class Prediction(Record):
    """One man's result."""

    id: str | None
    as_of: datetime.date
    horizon_years: float
    last_psa_date: datetime.date | None
    recurrence: Risk = Field(description="If he starts no salvage ADT.")
    recurrence_with_salvage_adt: Risk = Field(description="If salvage ADT started on `as_of`.")
    psa_forecast: list[ForecastPoint]
    psa_used: list[PsaTest] = Field(description="The tests that the model saw, oldest first.")
    assumptions: list[Assumption]
    warnings: list[Caution]
    model: ModelLabel
    first_event: FirstEvent | None = optional()
    clinical: Clinical | None = optional()
    risk_history: RiskHistory | None = optional()
    next_test: NextTest | None = optional()
    risk_crossing: RiskCrossing | None = optional()
