"""What a caller tells us about one man."""

import datetime
from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict, Field, PlainSerializer, ValidationError

from app.prediction.notices import RefusalError
from app.reading import dates, values
from models.record import Record

MAX_TESTS = 500
MAX_HORIZON_YEARS = 30


def _day(value: Any) -> datetime.date:
    if isinstance(value, datetime.date):
        return value
    if not isinstance(value, str) or not value[:4].isdigit():
        raise ValueError("write the date as YYYY-MM-DD")
    return dates.read_date(value)


def _gleason(value: Any) -> int | None:
    if value is None:
        return None
    total = values.gleason(str(value))
    if total < 6 and "+" not in str(value):
        raise ValueError(
            f"{total} may be a grade group rather than a Gleason score. Give it as the grade "
            "group, or write the two parts of the score, such as 4+4"
        )
    return total


Day = Annotated[datetime.date, BeforeValidator(_day)]
TStage = Annotated[
    int,
    BeforeValidator(lambda value: values.t_stage(str(value)), json_schema_input_type=str | int),
    PlainSerializer(lambda stage: f"T{stage}", str),
]
Gleason = Annotated[int | None, BeforeValidator(_gleason, json_schema_input_type=str | int | None)]

EXAMPLE: dict[str, Any] = {
    "radiotherapy_end": "2021-10-15",
    "baseline_psa": 10.3,
    "t_stage": "T3",
    "gleason": 8,
    "dose_gy": 74,
    "psa": [
        {"date": "2022-02-28", "value": 3.1},
        {"date": "2022-08-22", "value": 1.6},
        {"date": "2023-02-20", "value": 1.2},
        {"date": "2023-08-14", "value": 1.3},
        {"date": "2024-01-08", "value": 1.6},
    ],
    "as_of": "2024-01-10",
}
"""An invented man."""


class PsaTest(Record):
    """One PSA result."""

    model_config = ConfigDict(strict=True)

    date: Day
    value: float = Field(ge=0, le=values.MAX_PSA, description="ng/mL. 0 is read as `<0.1`.")
    below_limit: bool = Field(default=False, description="The result was `<value`.")


class PredictionRequest(Record):
    """One man's details and PSA history."""

    model_config = ConfigDict(strict=True, json_schema_extra={"examples": [EXAMPLE]})

    id: Annotated[str, Field(max_length=200)] | None = Field(default=None, description="Echoed.")
    radiotherapy_end: Day
    baseline_psa: float = Field(gt=0, le=values.MAX_PSA, description="Before treatment, ng/mL.")
    t_stage: TStage = Field(description="Clinical stage: `T1` to `T4`, `cT2b` or `2`.")
    gleason: Gleason = Field(default=None, description="The sum, or `3+4`.")
    grade_group: int | None = Field(default=None, ge=1, le=5, description="In place of `gleason`.")
    dose_gy: float | None = Field(default=None, gt=0, le=20_000, description="Physical dose.")
    fractions: int | None = Field(default=None, ge=1, le=100)
    age: float | None = Field(default=None, ge=18, le=110, description="When radiotherapy ended.")
    psa: list[PsaTest] = Field(max_length=MAX_TESTS, description="In any order; may be empty.")
    as_of: Day | None = Field(
        default=None, description="The day up to which he has had no recurrence. Default: today."
    )
    horizon_years: float = Field(default=3, ge=0.01, le=MAX_HORIZON_YEARS)
    seed: int = Field(default=0, ge=0, lt=2**63)

    initial_adt: bool | None = Field(default=None, description="Hormones with radiotherapy.")
    salvage_adt: bool | None = Field(default=None, description="Hormones at any time since.")
    prostatectomy: bool | None = None
    spread: bool | None = Field(default=None, description="To lymph nodes or beyond.")
    recurred: bool | None = Field(default=None, description="Shown by a biopsy or a scan.")
    brachytherapy: bool | None = None
    five_alpha_reductase_inhibitor: bool | None = Field(
        default=None, description="Finasteride or dutasteride."
    )


def parse_request(document: object) -> PredictionRequest:
    """Check a decoded JSON document, or raise `RefusalError`."""
    try:
        return PredictionRequest.model_validate(document)
    except ValidationError as error:
        raise RefusalError.invalid(error.errors()) from None
