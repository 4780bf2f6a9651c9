"""The few figures of a validation that a model file carries. No group in them is under 11."""

from typing import Literal

from pydantic import Field

from models.interval import Interval
from models.record import Record


class LandmarkSummary(Record):
    """The joint model's scores at one landmark."""

    landmark_years: float
    patients: int = Field(ge=11)
    events: int = Field(ge=11)
    withheld: int | Literal["fewer than 11"]
    auc: Interval | None
    brier: Interval | None
    observed_expected: Interval | None
    calibration_slope: Interval | None


class ValidationSummary(Record):
    """One validation of a model on one cohort."""

    cohort_name: str = Field(min_length=1, max_length=120)
    data: Literal["simulated", "clinical"]
    horizon_years: float
    salvage_adt: Literal["weight", "censor", "event", "ignore"]
    recurrences_on_phoenix_dates: bool
    landmarks: tuple[LandmarkSummary, ...] = Field(min_length=1, max_length=20)
