"""What a joint model is, apart from its parameters."""

from itertools import pairwise
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from models.arrays import Floats, Ints
from models.cohort.covariates import CORE, Covariate
from models.joint.trajectory import Parametric, Trajectory
from models.record import Record

LevelLink = Literal["identity", "logistic"]
LOGISTIC_CENTRE = 0.71
LOGISTIC_WIDTH = 0.44


class Specification(Record):
    """The model's form.

    log(PSA + 0.1) = Z(t) + Student-t error, and
    hazard(t) = baseline(t) exp(level g(Z(t)) + slope Z'(t) + gamma . x + salvage [on ADT]),
    where g is `level_link` and the baseline changes at `hazard_steps` (years). Z' counts only
    up to the trajectory's `steepest`.
    """

    trajectory: Trajectory = Parametric()
    covariates: tuple[Covariate, ...] = CORE
    error_df: float = Field(default=5, ge=2, le=100)
    level_link: LevelLink = "identity"
    hazard_steps: tuple[float, ...] = Field(default=(), max_length=50)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if any(a >= b for a, b in pairwise((0, *self.hazard_steps))):
            raise ValueError("hazard_steps must be positive and increasing")
        if len(set(self.covariates)) < len(self.covariates):
            raise ValueError("a covariate is listed twice")
        return self

    @property
    def cuts(self) -> tuple[float, ...]:
        """List the years at which an integral of the hazard must be cut."""
        return (*self.hazard_steps, *self.trajectory.cuts)

    @property
    def log_linear(self) -> bool:
        """Tell whether the log hazard is linear in the coefficients, which is quicker to use."""
        return self.level_link == "identity" and self.trajectory.steepest == np.inf

    def link(self, level: Floats) -> Floats:
        """Apply g."""
        if self.level_link == "identity":
            return level
        return 0.5 + 0.5 * np.tanh((level - LOGISTIC_CENTRE) / (2 * LOGISTIC_WIDTH))

    def link_gradient(self, linked: Floats) -> Floats | float:
        """Give g' from the value of g."""
        if self.level_link == "identity":
            return 1.0
        return linked * (1 - linked) / LOGISTIC_WIDTH

    def step_of(self, years: Floats) -> Ints:
        """Find the step of the baseline hazard that each time is in. A step includes its end."""
        return np.searchsorted(self.hazard_steps, years)
