"""The JSON header of a model file, which is also its model card. Nothing in it points to a man."""

from typing import Annotated, Final, Literal, Self

from pydantic import Field, model_validator

from models.cohort.covariates import CODING, Covariate
from models.cohort.records import Population
from models.death.mortality import Mortality
from models.interval import Interval
from models.joint.specification import Specification
from models.record import Record
from models.validation.summary import ValidationSummary

FORMAT_VERSION: Final = 1
SMALLEST_GROUP = 11

Count = Annotated[int, Field(ge=SMALLEST_GROUP)] | Literal[0, "fewer than 11"]
TrainingData = Literal["simulated", "clinical"]


def publishable(count: int) -> Count:
    """Hide a count that is small enough to point to particular men."""
    return "fewer than 11" if 0 < count < SMALLEST_GROUP else count


class Range(Record):
    """Rounded bounds that leave out the ten most extreme men at each end."""

    low: float = Field(ge=0)
    high: float = Field(gt=0)


class Training(Record):
    """The men whom the model learnt from."""

    marked_simulated: bool = Field(description="The cohort came from `psacast simulate`.")
    patients: Count
    psa_tests: Count
    recurrences: Count
    salvage_adt: Count
    dropped_incomplete: Count
    baseline_psa: Range
    highest_psa: float = Field(gt=0)
    eqd2_gy: Range | None
    followup_years: float = Field(gt=0, description="Reached by 2% of the men, and 11.")
    groups: tuple[str, ...] = Field(description="Stage and grade groups with at least 11 men.")
    unused_columns: tuple[str, ...] = Field(description="In the cohort, but not in the model.")
    salvage_effect_from: Literal["cohort", "published"]
    recurrences_on_phoenix_dates: bool = Field(default=False, exclude_if=lambda found: not found)


class Estimate(Record):
    """A parameter's posterior mean, 95% interval, bulk effective sample size and R-hat."""

    mean: float
    lower: float
    upper: float
    ess: float
    r_hat: float


class Diagnostics(Record):
    """How the sampler ran, and the worst figures over all population parameters."""

    chains: int
    draws_per_chain: int
    seed: int
    divergences: int
    max_r_hat: float
    min_ess: float
    min_tail_ess: float


class Recalibration(Record):
    """An update of the baseline hazard to another cohort."""

    of_model: str
    patients: Count
    recurrences: Count
    hazard_ratio: Interval = Field(description="The new baseline hazard over the old.")
    recurrences_on_phoenix_dates: bool = Field(default=False, exclude_if=lambda found: not found)


class Header(Record):
    """Everything in a model file but the draws."""

    format_version: Literal[1] = FORMAT_VERSION
    name: str = Field(min_length=1, max_length=120)
    training_data: TrainingData
    population: Population
    specification: Specification
    covariate_coding: dict[Covariate, str]
    training: Training
    diagnostics: Diagnostics
    parameters: dict[str, Estimate]
    mortality: Mortality | None = Field(default=None, exclude_if=lambda found: not found)
    recalibration: Recalibration | None = Field(default=None, exclude_if=lambda found: not found)
    validations: tuple[ValidationSummary, ...] = Field(
        default=(), max_length=50, exclude_if=lambda found: not found
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        covariates = self.specification.covariates
        if self.covariate_coding != {name: CODING[name] for name in covariates}:
            raise ValueError("covariate_coding is not the coding that psacast applies")
        if "dose" in covariates and self.training.eqd2_gy is None:
            raise ValueError("a model with a dose effect needs training.eqd2_gy")
        return self
