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

        `effects` is (effects, ..., columns) and the result (edges - 1, ..., columns).
        """
        rule = nodes(edges[:-1], edges[1:], self.specification.hazard_steps)
        if not len(rule.years):
            return np.zeros((len(edges) - 1, *effects.shape[1:]), effects.dtype)
        # Nodes that share a span and a step are summed before the baseline multiplies them.
        steps = len(self.baseline)
        groups, group = np.unique(
            rule.span * steps + self.specification.step_of(rule.years), return_inverse=True
        )
        gather = np.zeros((len(groups), len(group)), effects.dtype)
        gather[group, np.arange(len(group))] = rule.weight
        parts = gather @ self._relative(effects, rule.years)
        by_column = parts.reshape(len(groups), -1, effects.shape[-1])
        by_column *= self.baseline[groups % steps, None, :]
        reached = (groups // steps <= np.arange(len(edges) - 1)[:, None]).astype(effects.dtype)
        return np.asarray(reached @ parts).reshape(-1, *effects.shape[1:])

    def _relative(self, effects: Floats, years: Floats) -> Floats:
        """Give exp(level g(Z) + slope Z') at each time, with the other axes flattened."""
        trajectory, size = self.specification.trajectory, len(effects)
        level = trajectory.level(years).astype(effects.dtype)
        slope = trajectory.slope(years).astype(effects.dtype)
        if self.specification.level_link == "identity":
            scaled = np.concatenate([effects * self.psa_level, effects * self.psa_slope])
            log_hazard = np.hstack([level, slope]) @ scaled.reshape(2 * size, -1)
        else:
            linked = self.specification.link(np.tensordot(level, effects, 1))
            log_hazard = slope @ (effects * self.psa_slope).reshape(size, -1)
            log_hazard += (linked * self.psa_level).reshape(len(years), -1)
        np.clip(log_hazard, -MAX_LOG_HAZARD, MAX_LOG_HAZARD, out=log_hazard)
        return np.asarray(np.exp(log_hazard, out=log_hazard))
