"""The hazard of clinical recurrence without salvage ADT, given a man's effects."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from models.arrays import Floats, Ints
from models.joint.draws import Draws
from models.joint.quadrature import NODES_PER_PIECE, nodes
from models.joint.specification import Specification

MAX_LOG_HAZARD = 40.0
"""Far past certain recurrence, and far from overflow in single precision."""


@dataclass(frozen=True)
class Hazard:
    """Hazard parameters whose last axis, draws or men, lines up with that of the effects."""

    specification: Specification
    baseline: Floats
    """(steps, columns): the baseline hazard times exp(gamma . x)."""
    psa_level: Floats
    psa_slope: Floats

    @classmethod
    def of(
        cls, specification: Specification, draws: Draws, x: Floats, dtype: type = np.float64
    ) -> "Hazard":
        """Bind many draws to one man's row of covariates, or one draw to many men's rows."""
        offset = (draws.hazard_covariates * x[..., 1:]).sum(axis=-1)
        baseline = np.exp(draws.log_baseline_hazard.T + offset).astype(dtype, order="C")
        return cls(
            specification, baseline, draws.psa_level.astype(dtype), draws.psa_slope.astype(dtype)
        )

    def times(self, ratio: Floats) -> "Hazard":
        """Multiply each column's hazard by a ratio."""
        return Hazard(self.specification, self.baseline * ratio, self.psa_level, self.psa_slope)

    def take(self, columns: Ints) -> "Hazard":
        """Pick draws by position."""
        return Hazard(
            self.specification,
            self.baseline.take(columns, axis=1),
            self.psa_level[columns],
            self.psa_slope[columns],
        )

    def cumulative(self, effects: Floats, edges: Floats) -> Floats:
        """Integrate from `edges[0]` to each later edge.

        `effects` holds the trajectory's coefficients, (coefficients, ..., columns), and the result
        is (edges - 1, ..., columns).
        """
        return Integral.of(self, tuple(edges.tolist()))(effects)


@dataclass(frozen=True)
class Integral:
    """`Hazard.cumulative` for fixed edges, prepared once to be called with many effects."""

    hazard: Hazard
    bases: Floats
    """(nodes, 2 x coefficients): the basis of the level, and then that of the slope."""
    weights: Floats
    """(spans, nodes): 0 where a node lies after the end of a span."""
    baseline: Floats
    """(nodes, columns)."""

    @classmethod
    def of(cls, hazard: Hazard, edges: tuple[float, ...], per_piece: int = NODES_PER_PIECE) -> Self:
        """Lay out the nodes."""
        bases, weights, step = _laid(hazard.specification, edges, per_piece, hazard.baseline.dtype)
        return cls(hazard, bases, weights, hazard.baseline.take(step, axis=0))

    def beside(self, other: Self) -> "Integral":
        """Join two integrals of one hazard, so that one call gives the spans of both."""
        (spans, count), (more_spans, more) = self.weights.shape, other.weights.shape
        weights = np.zeros((spans + more_spans, count + more), self.weights.dtype)
        weights[:spans, :count], weights[spans:, count:] = self.weights, other.weights
        bases = np.concatenate([self.bases, other.bases])
        return Integral(
            self.hazard, bases, weights, np.concatenate([self.baseline, other.baseline])
        )

    def __call__(self, effects: Floats) -> Floats:
        """Integrate the hazard that goes with each set of effects."""
        count, columns = effects[0].size, effects.shape[-1]
        at_nodes = self._log_ratio(effects).reshape(len(self.bases), count // columns, columns)
        np.exp(at_nodes.clip(-MAX_LOG_HAZARD, MAX_LOG_HAZARD, out=at_nodes), out=at_nodes)
        at_nodes *= self.baseline[:, None]
        return (self.weights @ at_nodes.reshape(-1, count)).reshape(-1, *effects.shape[1:])

    def _log_ratio(self, effects: Floats) -> Floats:
        """Give level g(Z) + slope Z' at each node."""
        hazard, size = self.hazard, len(effects)
        if hazard.specification.log_linear:
            scaled = np.empty((2, *effects.shape), effects.dtype)
            np.multiply(effects, hazard.psa_level, out=scaled[0])
            np.multiply(effects, hazard.psa_slope, out=scaled[1])
            return self.bases @ scaled.reshape(2 * size, -1)
        steepest = hazard.specification.trajectory.steepest
        linked = hazard.specification.link(np.tensordot(self.bases[:, :size], effects, 1))
        slope = np.tensordot(self.bases[:, size:], effects, 1).clip(-np.inf, steepest)
        slope *= hazard.psa_slope
        return np.asarray(slope + linked * hazard.psa_level)


@lru_cache(maxsize=16)
def _laid(
    specification: Specification, edges: tuple[float, ...], per_piece: int, dtype: np.dtype
) -> tuple[Floats, Floats, Ints]:
    """Give the nodes' bases, weights and steps, which one prediction uses many times."""
    trajectory = specification.trajectory
    rule = nodes(np.array(edges[:-1]), np.array(edges[1:]), specification.cuts, per_piece)
    return (
        np.hstack([trajectory.level(rule.years), trajectory.slope(rule.years)], dtype=dtype),
        ((rule.span <= np.arange(len(edges) - 1)[:, None]) * rule.weight).astype(dtype),
        specification.step_of(rule.years),
    )
