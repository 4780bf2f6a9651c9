"""The regime responses. The JSON API sends them as they are; the page is a view of one."""

import datetime

from pydantic import Field

from app.prediction.notices import Assumption, Caution
from app.prediction.record import ModelLabel
from app.prediction.request import PredictionRequest
from models.interval import Interval
from models.joint.header import Count
from models.record import Record
from models.regimes.groups import Group, RiskGroup
from models.regimes.results import PopulationResult, Regime, Verdict


class RegimeRequest(PredictionRequest):
    """A prediction request. Without `horizon_years`, it looks to 10 years after radiotherapy."""

    adt_waning_per_year: float = Field(
        default=0,
        ge=0,
        le=5,
        description="In his own projection, ADT's log hazard ratio shrinks by this much a year.",
    )


class PopulationRegimes(PopulationResult):
    """The population's result, counted from radiotherapy."""

    assumptions: list[Assumption]
    warnings: list[Caution]
    model: ModelLabel


class MenLikeHim(Record):
    """The men behind `regimes`: untreated and free of recurrence some years after radiotherapy."""

    description: str
    his_risk_group: RiskGroup
    group: Group
    years_since_radiotherapy: int
    patients: Count = Field(description="To the nearest ten.")
    widened: bool = Field(description="His own group was too thin, in risk or in time.")


class Crossing(Record):
    """When a test would first be rising and above the threshold, if he has not recurred by then.

    A date is null when it falls after the horizon.
    """

    probability: float = Field(description="Within the horizon.")
    median: datetime.date | None
    lower: datetime.date | None
    upper: datetime.date | None


class OwnRegime(Record):
    """His own future under one threshold. Intervals span his possible courses of PSA."""

    threshold: float
    already_passed: bool = Field(description="If so, the regime starts ADT on `as_of`.")
    rmst: Interval
    gain: Interval = Field(description="`rmst` less that of never treating.")
    years_on_adt: float
    crossing: Crossing


class Waning(Record):
    """His mean results if ADT's effect wanes at some rate, in the order of the thresholds."""

    adt_waning_per_year: float
    rmst: list[float]
    gain: list[float]
    years_on_adt: list[float]


class OwnProjection(Record):
    """His own tests, simulated from the joint model under each threshold."""

    adt_waning_per_year: float
    regimes: list[OwnRegime]
    never_rmst: Interval
    by_waning: list[Waning]


class ManRegimes(Verdict):
    """Two views for one man, both counted from `as_of`. The verdict is that of `regimes`."""

    id: str | None
    as_of: datetime.date
    horizon_years: float
    regimes: list[Regime] = Field(description="The weighted estimate for men like him.")
    never: Regime = Field(description="The same men, never treated.")
    men_like_him: MenLikeHim
    own_projection: OwnProjection
    assumptions: list[Assumption]
    warnings: list[Caution]
    model: ModelLabel
