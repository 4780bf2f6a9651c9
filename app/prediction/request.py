"""What a caller tells us about one man."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field, PlainSerializer, ValidationError

from app.prediction.horizon import DEFAULT_HORIZON, LONGEST_HORIZON, SHORTEST_HORIZON
from app.prediction.notices import RefusalError
from app.prediction.psa_test import Day
from app.prediction.psa_test import PsaTest as PsaTest
from app.reading import values
from models.record import Record

MAX_TESTS = 500
Section = Literal["clinical", "risk_history", "next_test", "risk_crossing"]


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
    horizon_years: float = Field(default=DEFAULT_HORIZON, ge=SHORTEST_HORIZON, le=LONGEST_HORIZON)
    seed: int = Field(default=0, ge=0, lt=2**63)
    include: list[Section] = Field(
        default_factory=list, max_length=20, description="Optional sections to add to the answer."
    )
    risk_level: float = Field(
        default=0.1, ge=0.01, le=0.99, description="The level that `risk_crossing` looks for."
    )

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
