"""Regime results as they are stored and served. All are means over many men."""

from typing import Literal, Self

from pydantic import Field, model_validator

from models.interval import Interval
from models.joint.header import Count
from models.record import Record
from models.regimes.groups import Group, RiskGroup
from models.regimes.plan import MOST_THRESHOLDS, Estimator


class Regime(Record):
    """Start salvage ADT after the first test that is both rising and above a threshold."""

    threshold: float | None = Field(description="ng/mL; null for never treating.")
    rmst: Interval = Field(description="Mean years free of clinical recurrence, to the horizon.")
    gain: Interval = Field(description="`rmst` less that of never treating.")
    years_on_adt: float = Field(description="Mean years on ADT before recurrence or the horizon.")
    effective_sample_size: float
    supported: bool = Field(description="False where too few men were treated this way to tell.")


class Weights(Record):
    """The adherent men's weights. A model file holds null where a figure describes under 11 men."""

    mean: float | None
    percentile_99: float | None
    largest: float | None
    effective_sample_size: float


class PopulationRegime(Regime):
    """A regime counted from radiotherapy, with its curve and its weights."""

    survival: tuple[float, ...] = Field(description="Free of recurrence at each of `curve_years`.")
    started_near_threshold: Count = Field(description="On time, at under twice the threshold.")
    represented: float = Field(description="Truncated weights, summed, over the number of men.")
    raw_weights: Weights
    truncated_weights: Weights


class Verdict(Record):
    """Which supported threshold gives the most recurrence-free time, whatever its cost in ADT."""

    best_threshold: float | None = Field(
        description="Null when the data cannot tell, and from a model fitted to simulated data."
    )
    indistinguishable_from_best: tuple[float, ...] = Field(
        description="Supported thresholds that the data cannot tell from the highest, and itself."
    )


NO_VERDICT = Verdict(best_threshold=None, indistinguishable_from_best=())


class PopulationResult(Verdict):
    """What would happen if all men followed each regime from the end of radiotherapy."""

    horizon_years: float = Field(gt=0)
    estimator: Estimator
    patients: Count
    marked_simulated: bool = Field(description="The cohort came from `psacast simulate`.")
    grace_months: float
    adt_delay_years: float = Field(ge=0, le=1.01, description="From the prompting test to ADT.")
    weight_cap: float
    other_deaths: Literal["censored"] = Field(
        default="censored", description="Figures hold if death from another cause is not first."
    )
    curve_years: tuple[float, ...]
    regimes: tuple[PopulationRegime, ...] = Field(min_length=1, max_length=MOST_THRESHOLDS)
    never: PopulationRegime

    @property
    def thresholds(self) -> list[float]:
        """List the thresholds in ng/mL."""
        return [regime.threshold or 0.0 for regime in self.regimes]


class Landmark(Record):
    """Regimes that begin some years after radiotherapy, for men still untreated and well then.

    Each table has a row for 1, 2, ... years ahead, and a column for each threshold and then never.
    """

    years: int = Field(ge=0)
    risk_group: RiskGroup
    group: Group = Field(description="The men used: wider than the risk group if that was thin.")
    patients: Count
    years_lost: tuple[tuple[float, ...], ...] = Field(min_length=1)
    error: tuple[tuple[float, ...], ...]
    gain_error: tuple[tuple[float, ...], ...]
    years_on_adt: tuple[tuple[float, ...], ...]
    effective_sample_size: tuple[float, ...]
    supported: tuple[bool, ...]
    verdicts: tuple[Verdict, ...]


class RegimeResults(Record):
    """All that a model file holds on regimes."""

    population: PopulationResult
    landmarks: tuple[Landmark, ...]

    @model_validator(mode="after")
    def _check(self) -> Self:
        width = len(self.population.regimes) + 1
        if {mark.risk_group for mark in self.landmarks} != {"low", "intermediate", "high"}:
            raise ValueError("every risk group needs a landmark")
        for mark in self.landmarks:
            tables = (mark.years_lost, mark.error, mark.gain_error, mark.years_on_adt)
            rows = [mark.effective_sample_size, mark.supported, *(r for t in tables for r in t)]
            heights = {len(table) for table in tables} | {len(mark.verdicts)}
            if len(heights) > 1 or any(len(row) != width for row in rows):
                raise ValueError("a landmark's tables do not match the thresholds")
        return self
