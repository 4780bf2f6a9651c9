"""The hazard of clinical recurrence without salvage ADT, given a man's effects."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from models.arrays import Floats, Ints
from models.joint.draws import Draws
from models.joint.quadrature import nodes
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
        return Integral(self, edges)(effects)


@dataclass(frozen=True)
class Layout:
    """The nodes of an integral. Those that share a span and a step of the baseline are a group."""

    bases: Floats
    """(nodes, 2 x coefficients): the basis of the level, and then that of the slope."""
    gather: Floats
    """(groups, nodes): the weights."""
    step: Ints
    reached: Floats
    """(spans, groups): 1 where a group lies before the end of a span."""


@lru_cache(maxsize=16)
def _layout(specification: Specification, edges: tuple[float, ...], dtype: np.dtype) -> Layout:
    """Lay out the nodes, which one prediction and all the men at one landmark use many times."""
    trajectory, steps = specification.trajectory, len(specification.hazard_steps) + 1
    rule = nodes(np.array(edges[:-1]), np.array(edges[1:]), specification.cuts)
    group = rule.span * steps + specification.step_of(rule.years)
    groups = np.flatnonzero(np.bincount(group))
    return Layout(
        np.hstack([trajectory.level(rule.years), trajectory.slope(rule.years)], dtype=dtype),
        ((group == groups[:, None]) * rule.weight).astype(dtype),
        groups % steps,
        (groups // steps <= np.arange(len(edges) - 1)[:, None]).astype(dtype),
    )


class Integral:
    """`Hazard.cumulative` for fixed edges, prepared once to be called with many effects."""

    def __init__(self, hazard: Hazard, edges: Floats) -> None:
        self._hazard = hazard
        self.layout = _layout(hazard.specification, tuple(edges.tolist()), hazard.baseline.dtype)
        self._baseline = hazard.baseline[self.layout.step, None, :]

    def __call__(self, effects: Floats) -> Floats:
        """Integrate the hazard that goes with each set of effects."""
        if not len(self.layout.bases):
            return np.zeros((len(self.layout.reached), *effects.shape[1:]), effects.dtype)
        parts = self.layout.gather @ self._relative(effects)
        by_column = parts.reshape(len(parts), -1, effects.shape[-1])
        by_column *= self._baseline
        return np.asarray(self.layout.reached @ parts).reshape(-1, *effects.shape[1:])

    def _relative(self, effects: Floats) -> Floats:
        """Give exp(level g(Z) + slope Z') at each node, with the other axes flattened."""
        hazard, size = self._hazard, len(effects)
        steepest = hazard.specification.trajectory.steepest
        if hazard.specification.level_link == "identity" and steepest == np.inf:
            scaled = np.concatenate([effects * hazard.psa_level, effects * hazard.psa_slope])
            log_hazard = self.layout.bases @ scaled.reshape(2 * size, -1)
        else:
            linked = hazard.specification.link(
                np.tensordot(self.layout.bases[:, :size], effects, 1)
            )
            slope = np.minimum(np.tensordot(self.layout.bases[:, size:], effects, 1), steepest)
            slope *= hazard.psa_slope
            log_hazard = (slope + linked * hazard.psa_level).reshape(len(linked), -1)
        log_hazard.clip(-MAX_LOG_HAZARD, MAX_LOG_HAZARD, out=log_hazard)
        return np.asarray(np.exp(log_hazard, out=log_hazard))
