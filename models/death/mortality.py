"""The hazard of dying before a recurrence: log hazard = a + b (age - 70) + c t.

`age` is at the end of radiotherapy, and t is the years since. This hazard shares no parameter with
the joint model, so the two are fitted apart and their draws are paired freely.
"""

from functools import cached_property
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from models.arrays import Floats
from models.record import Record

REFERENCE_AGE = 70
_DRAWS = 512
Triple = tuple[float, float, float]


class Mortality(Record):
    """A normal posterior for (a, b, c), and the men it came from."""

    mean: Triple
    covariance: tuple[Triple, Triple, Triple]
    deaths: int = Field(ge=11)
    youngest: float = Field(description="Rounded, after the ten most extreme men are left out.")
    oldest: float

    @model_validator(mode="after")
    def _check(self) -> Self:
        if np.linalg.eigvalsh(self.covariance).min() <= 0:
            raise ValueError("the covariance is not positive definite")
        return self

    def cumulative_hazard(self, age: float, start: float, ahead: Floats, samples: int) -> Floats:
        """Integrate from a time to each of some years ahead of it, (times, samples)."""
        a, b, c = self._draws
        rate = np.exp(a + b * (age - REFERENCE_AGE) + c * start)
        growth = np.expm1(c * ahead[:, None]) / c
        return np.asarray((rate * growth).take(np.arange(samples) % _DRAWS, axis=1))

    @cached_property
    def _draws(self) -> Floats:
        half = np.random.default_rng(0).standard_normal((3, _DRAWS // 2))
        spread = np.linalg.cholesky(self.covariance) @ np.hstack([half, -half])
        return np.asarray(np.array(self.mean)[:, None] + spread)
