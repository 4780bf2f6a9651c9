"""What an analysis of dose cuts and delays reports."""

from models.interval import Interval
from models.record import Record
from models.weights.cumulative import WeightSummary


class OddsRatio(Interval):
    """The odds ratio for one more cycle of an exposure; for the intercept, the odds with none."""

    log_odds_ratio: float
    standard_error: float
    p_value: float


class Cycle(Record):
    """A cycle's exposures, and the weights up to and including it."""

    cycle: int
    patients: int
    exposures: dict[str, int]
    weights: WeightSummary


class Balance(Record):
    """How far the exposed differ from the rest in a confounder, in SDs, given past exposure."""

    cycle: int
    exposure: str
    confounder: str
    unweighted: float
    weighted: float


class Gap(Record):
    """Exposures that nobody had in a cycle, or in one stratum of it."""

    cycle: int
    stratum: str
    patients: int
    exposures: list[str]


class Intensity(Record):
    """The patients' received dose intensity over their whole course."""

    median: float
    lower_quartile: float
    upper_quartile: float


class Effects(Record):
    """The marginal structural model, and the checks on it."""

    odds_ratios: dict[str, OddsRatio]
    dose_model: int
    weights: str
    patients: int
    outcomes: int
    by_weights: dict[str, dict[str, OddsRatio]]
    """Under `sequential` weights, `joint` weights and `none`."""
    final_weights: WeightSummary
    cycles: list[Cycle]
    balance: list[Balance]
    never_observed: list[Gap]
    received_dose_intensity: Intensity | None
    notes: list[str]
