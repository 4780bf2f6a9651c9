"""What to estimate, and how."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from models.cohort.clinical import DAYS_PER_YEAR
from models.errors import InputError

Estimator = Literal["augmented", "forest", "logistic", "none"]
"""The default, or the weighted Nelson-Aalen estimator with one of its treatment models."""

THRESHOLDS: tuple[float, ...] = tuple(
    np.concatenate([np.arange(3, 7, 0.5), np.arange(7, 16), np.arange(16, 31, 2)]).tolist()
)
MOST_THRESHOLDS = 100
FEWEST_YEARS_AHEAD = 3
"""For one man, however long ago his radiotherapy was."""


class TooFewError(InputError):
    """The cohort holds too little to compare thresholds."""


@dataclass(frozen=True)
class Plan:
    """A regime starts ADT within the grace period of the first test rising above its threshold.

    Thresholds are in ng/mL and increasing. `trees` is for the forest alone.
    """

    thresholds: tuple[float, ...] = THRESHOLDS
    horizon_years: float = 10.0
    grace_months: float = 3.0
    estimator: Estimator = "augmented"
    trees: int = 1000
    seed: int = 0

    @property
    def grace_years(self) -> float:
        """Give the grace period, with half a day for the rounding of times."""
        return self.grace_months / 12 + 0.5 / DAYS_PER_YEAR

    def __post_init__(self) -> None:
        if not 1 <= len(self.thresholds) <= MOST_THRESHOLDS:
            raise InputError(f"Give 1 to {MOST_THRESHOLDS} thresholds.")
        if not np.isfinite(self.thresholds).all() or (np.diff(self.thresholds) <= 0).any():
            raise InputError("The thresholds must be finite and increasing.")
        if not 1 <= self.horizon_years <= 30:
            raise InputError("The horizon must be from 1 to 30 years.")
        if not 0 <= self.grace_months <= 12:
            raise InputError("The grace period must be from 0 to 12 months.")
