"""The hazard of clinical recurrence without salvage ADT, given a man's effects."""

from dataclasses import dataclass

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


class Integral:
    """`Hazard.cumulative` for fixed edges, prepared once to be called with many effects."""

    def __init__(self, hazard: Hazard, edges: Floats) -> None:
        specification, dtype, steps = (
            hazard.specification,
            hazard.baseline.dtype,
            len(hazard.baseline),
        )
        rule = nodes(edges[:-1], edges[1:], specification.cuts)
        self._hazard = hazard
        bases = [
            specification.trajectory.level(rule.years),
            specification.trajectory.slope(rule.years),
        ]
        self._bases = np.concatenate(bases, axis=1, dtype=dtype)
        # Nodes that share a span and a step are summed before the baseline multiplies them.
        group = rule.span * steps + specification.step_of(rule.years)
        groups = np.flatnonzero(np.bincount(group))
        self._gather = ((group == groups[:, None]) * rule.weight).astype(dtype)
        self._baseline = hazard.baseline[groups % steps, None, :]
        self._reached = (groups // steps <= np.arange(len(edges) - 1)[:, None]).astype(dtype)

    def __call__(self, effects: Floats) -> Floats:
        """Integrate the hazard that goes with each set of effects."""
        if not len(self._bases):
            return np.zeros((len(self._reached), *effects.shape[1:]), effects.dtype)
        parts = self._gather @ self._relative(effects)
        by_column = parts.reshape(len(parts), -1, effects.shape[-1])
        by_column *= self._baseline
        return np.asarray(self._reached @ parts).reshape(-1, *effects.shape[1:])

    def _relative(self, effects: Floats) -> Floats:
        """Give exp(level g(Z) + slope Z') at each node, with the other axes flattened."""
        hazard, size = self._hazard, len(effects)
        steepest = hazard.specification.trajectory.steepest
        if hazard.specification.level_link == "identity" and steepest == np.inf:
            scaled = np.concatenate([effects * hazard.psa_level, effects * hazard.psa_slope])
            log_hazard = self._bases @ scaled.reshape(2 * size, -1)
        else:
            linked = hazard.specification.link(np.tensordot(self._bases[:, :size], effects, 1))
            slope = np.minimum(np.tensordot(self._bases[:, size:], effects, 1), steepest)
            slope *= hazard.psa_slope
            log_hazard = (slope + linked * hazard.psa_level).reshape(len(linked), -1)
        log_hazard.clip(-MAX_LOG_HAZARD, MAX_LOG_HAZARD, out=log_hazard)
        return np.asarray(np.exp(log_hazard, out=log_hazard))
