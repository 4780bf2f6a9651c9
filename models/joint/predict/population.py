"""A model's draws, arranged once for fast prediction."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from models.arrays import Floats
from models.joint.draws import Draws
from models.joint.specification import Specification


@dataclass(frozen=True)
class Population:
    """The stored draws, their mean, and the factors that every prediction would recompute."""

    specification: Specification
    draws: Draws
    typical: Draws
    precision: Floats
    """The typical draw's, for the effects in which the trajectory is linear."""
    whiten: Floats
    """(effects, effects, draws): turns a deviation from the mean into standard normals."""

    @classmethod
    def of(cls, specification: Specification, draws: Draws) -> Self:
        """Prepare draws for prediction."""
        whiten = np.linalg.inv(np.linalg.cholesky(draws.effects_covariance))
        typical, size = draws.mean(), len(specification.trajectory.linear.effects)
        return cls(
            specification,
            draws,
            typical,
            np.linalg.inv(typical.effects_covariance[0, :size, :size]),
            whiten.transpose(1, 2, 0).astype(np.float32, order="C"),
        )
