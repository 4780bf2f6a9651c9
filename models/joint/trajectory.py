"""The shape of a man's true log PSA over time: Z(t) = basis(t) . effects."""

from typing import Literal

import numpy as np

from models.arrays import Floats
from models.record import Record


class Parametric(Record):
    """Z(t) = r0 + r1 ((1 + t)^-1.5 - 1) + r2 t: a start, an early fall and a long-term trend."""

    kind: Literal["parametric"] = "parametric"

    @property
    def effects(self) -> tuple[str, ...]:
        """Name a man's random effects."""
        return ("start", "fall", "trend")

    def level(self, years: Floats) -> Floats:
        """Give the basis of Z(t), shape (times, effects)."""
        return np.array([np.ones_like(years), (1 + years) ** -1.5 - 1, years]).T

    def slope(self, years: Floats) -> Floats:
        """Give the basis of Z'(t), shape (times, effects)."""
        return np.array([np.zeros_like(years), -1.5 * (1 + years) ** -2.5, np.ones_like(years)]).T


Trajectory = Parametric
"""Fitting and prediction use only `effects`, `level` and `slope`, for any number of effects."""
