"""A model's draws, arranged once for fast prediction."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from models.arrays import Floats
from models.joint.draws import Draws
from models.joint.hazard import Hazard
from models.joint.specification import Specification


@dataclass(frozen=True, eq=False)
class Population:
    """The stored draws, their mean, and the factors that every prediction would recompute."""

    specification: Specification
    draws: Draws
    typical: Draws
    precision: Floats
    """The typical draw's, for the effects in which the trajectory is linear."""
    whiten: Floats
    """(effects, effects, draws): turns a deviation from the mean into normals of variance 1/2."""
    log_height: Floats
    """The log determinant of that."""
    by_covariate: Floats
    """A man's x times this gives each draw's mean of each effect, and then its log hazard ratio."""
    inverse_scale: Floats
    hazard: Hazard
    """That of a man whose covariates are all 0."""

    @classmethod
    def of(cls, specification: Specification, draws: Draws) -> Self:
        """Prepare draws for prediction."""
        whiten = np.linalg.inv(np.linalg.cholesky(2 * draws.effects_covariance))
        typical, size = draws.mean(), len(specification.trajectory.linear.effects)
        log_ratio = np.pad(draws.hazard_covariates, ((0, 0), (1, 0)))
        linear, terms = np.hstack([draws.effects_mean, log_ratio[:, None]]), log_ratio.shape[1]
        return cls(
            specification,
            draws,
            typical,
            np.linalg.inv(typical.effects_covariance[0, :size, :size]),
            whiten.transpose(1, 2, 0).astype(np.float32, order="C"),
            np.linalg.slogdet(whiten)[1].astype(np.float32),
            linear.T.reshape(terms, -1).astype(np.float32),
            (1 / draws.error_scale).astype(np.float32),
            Hazard.of(specification, draws, np.zeros(terms), np.float32),
        )
