"""What an analysis of the hazard reports."""

from models.arrays import Floats
from models.interval import Interval
from models.peann.ensemble import Setting
from models.record import Record


class Point(Interval):
    """A value in the middle of one interval of time."""

    time: float


class Curves(Record):
    """The adjusted hazards of a group of patients, for as long as both its arms are followed."""

    name: str
    patients: int
    events: int
    control_hazard: list[Point]
    treated_hazard: list[Point]
    log_hazard_ratio: list[Point]


class Departure(Record):
    """A group's weighted events, those that a model expected, and the log ratio over time."""

    name: str
    observed: float
    expected: float
    log_ratio: list[Point]


class Panel(Record):
    """The subgroups of one covariate, or of two crossed, row by row."""

    covariates: list[str]
    columns: int
    subgroups: list[Curves]


class Node(Record):
    """Patients with their mean cumulative incidence, and the question that best divides them."""

    patients: int
    incidence: float
    question: str | None = None
    yes: "Node | None" = None
    no: "Node | None" = None


class HazardShape(Curves):
    """The curves of all patients together, and everything else."""

    control: str
    treated: str
    until: float
    units: int
    decay: float
    starts: int
    bootstrap_samples: int
    cross_validation: list[Setting]
    panels: list[Panel]
    tree: Node
    notes: list[str]


def points(times: Floats, values: Floats) -> list[Point]:
    """Pair times with rows of estimates, lower limits and upper limits, to six digits."""
    rows = (map(float, map("{:.6g}".format, row)) for row in zip(times, *values, strict=True))
    return [Point(time=t, estimate=e, lower=min(a, e), upper=max(b, e)) for t, e, a, b in rows]
