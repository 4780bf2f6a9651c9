"""What a validation reports. An interval is None where the data cannot support one."""

from models.interval import Interval
from models.peann.results import Departure
from models.record import Record


class Scores(Record):
    """How well one model's risks matched the outcomes."""

    auc: Interval | None
    brier: Interval | None
    observed_expected: Interval | None
    calibration_slope: Interval | None


class Difference(Record):
    """The joint model less a rival, on the same men."""

    auc: Interval | None
    brier: Interval | None


class Group(Record):
    """Men taken together: their mean predicted risk, and the Kaplan-Meier risk that followed."""

    name: str
    patients: int
    events: int
    started_adt: int
    predicted: float | None
    observed: Interval | None
    observed_by_time: list[float]
    """At 12 even steps up to the horizon; empty with `observed`."""


class Subgroup(Scores):
    """The joint model's scores among some of the men."""

    name: str
    patients: int
    events: int
    psa_band_coverage: Interval | None


class DecisionPoint(Record):
    """The net benefit of acting on each model, or on everybody, at one risk threshold."""

    threshold: float
    net_benefit: dict[str, Interval | None]


class Landmark(Record):
    """Everything that was measured at one landmark. Scores leave out the men with no risk."""

    landmark_years: float
    at_risk: int
    patients: int
    events: int
    models: dict[str, Scores]
    differences: dict[str, Difference]
    psa_band_coverage: Interval | None
    risk_groups: list[Group]
    calibration_curve: list[Group]
    decision_curve: list[DecisionPoint]
    subgroups: list[Subgroup]
    hazard_departures: list[Departure]
    """Observed over predicted hazard, by years from the landmark: all men, then subgroups."""
    by_salvage_adt: dict[str, Scores]
    treated_men_unmatched: bool
    """Too few untreated men were like the treated ones for weighting to work."""
    without_risk: list[Group]
    """The men who got no risk, by the code of the reason, and how they fared."""
