"""Draws of the population's parameters. The first axis of every array is the draw."""

from collections.abc import Iterator
from dataclasses import dataclass, fields

import numpy as np

from models.arrays import Floats, Ints
from models.joint.specification import Specification


@dataclass(frozen=True)
class Draws:
    """Parameters on the scale of the specification, with covariates as coded and not centred."""

    effects_mean: Floats
    """(draws, effects, 1 + covariates): a man's effects have mean `effects_mean @ x`."""
    effects_covariance: Floats
    error_scale: Floats
    log_baseline_hazard: Floats
    hazard_covariates: Floats
    psa_level: Floats
    psa_slope: Floats
    salvage_adt: Floats

    def __len__(self) -> int:
        return len(self.error_scale)

    def arrays(self) -> dict[str, Floats]:
        """List the arrays by name."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def take(self, index: Ints) -> "Draws":
        """Pick draws by position."""
        return Draws(**{name: array[index] for name, array in self.arrays().items()})

    def mean(self) -> "Draws":
        """Give the posterior mean as a single draw."""
        return Draws(**{k: v.mean(axis=0, keepdims=True) for k, v in self.arrays().items()})


def shapes(specification: Specification, draws: int) -> dict[str, tuple[int, ...]]:
    """Give the shape that each array of `Draws` must have."""
    effects, covariates = len(specification.trajectory.effects), len(specification.covariates)
    return {
        "effects_mean": (draws, effects, 1 + covariates),
        "effects_covariance": (draws, effects, effects),
        "error_scale": (draws,),
        "log_baseline_hazard": (draws, len(specification.hazard_steps) + 1),
        "hazard_covariates": (draws, covariates),
        "psa_level": (draws,),
        "psa_slope": (draws,),
        "salvage_adt": (draws,),
    }


def scalars(specification: Specification, draws: Draws) -> Iterator[tuple[str, Floats]]:
    """Yield every population parameter under the name that reports use."""
    effects, covariates = specification.trajectory.effects, specification.covariates
    yield "psa_level", draws.psa_level
    yield "psa_slope", draws.psa_slope
    yield "salvage_adt", draws.salvage_adt
    for c, covariate in enumerate(covariates):
        yield f"hazard.{covariate}", draws.hazard_covariates[:, c]
    for s, start in enumerate((0, *specification.hazard_steps)):
        yield f"log_baseline_hazard.from_year_{start:g}", draws.log_baseline_hazard[:, s]
    trajectory = specification.trajectory
    linear, free = len(trajectory.linear.effects), trajectory.correlated
    for e, effect in enumerate(effects):
        for c, term in enumerate(("intercept", *covariates) if e < linear else ("intercept",)):
            yield f"{effect}.{term}", draws.effects_mean[:, e, c]
    for a, b in zip(*np.triu_indices(free), strict=True):
        yield f"covariance.{effects[a]}.{effects[b]}", draws.effects_covariance[:, a, b]
    if linear > free:
        yield "variance.bends", draws.effects_covariance[:, free, free]
    for e in range(linear, len(effects)):
        yield f"variance.{effects[e]}", draws.effects_covariance[:, e, e]
    yield "error_scale", draws.error_scale
