"""The joint log likelihood and its gradient in one compiled pass over the cohort.

One pass keeps each man's effects in cache, which automatic differentiation over whole arrays
cannot do. Terms that depend on no parameter are left out.
"""

from collections.abc import Callable
from functools import cache
from math import asinh, exp, log, sqrt
from typing import Any

import numba
import numpy as np

from models.arrays import Floats, Ints
from models.joint.specification import LOGISTIC_CENTRE, LOGISTIC_WIDTH
from models.joint.student import TABLE_CELLS, TABLE_REACH

PARAMETERS = 6
"""The kernel takes this many parameters, then `design.Data`, and returns as many gradients."""
_CELLS_PER_UNIT = TABLE_CELLS / (2 * TABLE_REACH)


@cache
def compile_likelihood(size: int, df: float, logistic: bool) -> Callable[..., Any]:
    """Build the kernel for a number of random effects, so that loops over them unroll."""

    @numba.njit(cache=True, fastmath={"reassoc", "contract", "arcp"}, error_model="numpy")  # type: ignore[untyped-decorator]
    def log_likelihood(
        z: Floats,
        mean: Floats,
        precision: Floats,
        error_scale: Floats,
        log_baseline: Floats,
        hazard_effects: Floats,
        x: Floats,
        hazard_x: Floats,
        hazard_centre: Floats,
        anchor: Floats,
        pull: Floats,
        spread: Floats,
        first_test: Ints,
        test_basis: Floats,
        test_level: Floats,
        test_below_limit: Ints,
        first_node: Ints,
        node_level_basis: Floats,
        node_slope_basis: Floats,
        node_weight: Floats,
        node_event: Floats,
        node_step: Ints,
        node_on_adt: Floats,
        log_cdf: Floats,
    ) -> tuple[Floats, ...]:
        d_z, d_mean = np.empty(z.shape), np.zeros(mean.shape)
        d_precision, d_baseline = np.zeros((size, size)), np.zeros(len(log_baseline))
        d_hazard = np.zeros(len(hazard_effects))
        expected, effects = np.empty(size), np.empty(size)
        d_expected, d_effects = np.empty(size), np.empty(size)
        eta, omega, phi = hazard_effects[-3], hazard_effects[-2], hazard_effects[-1]
        scale, centre = error_scale[0], 0.0
        for c in range(len(hazard_centre)):
            centre += hazard_effects[c] * hazard_centre[c]
        total = d_scale = d_eta = d_omega = d_phi = d_centre = measured = 0.0

        for i in range(len(z)):
            for a in range(size):
                value = 0.0
                for c in range(x.shape[1]):
                    value += mean[a, c] * x[i, c]
                expected[a] = value
            for a in range(size):
                value = anchor[i, a]
                for b in range(size):
                    value += pull[i, a, b] * expected[b] + spread[i, a, b] * z[i, b]
                effects[a] = value

            # His effects under the population's normal distribution.
            for a in range(size):
                deviation, value = effects[a] - expected[a], 0.0
                for b in range(size):
                    value += precision[a, b] * (effects[b] - expected[b])
                    d_precision[a, b] -= 0.5 * deviation * (effects[b] - expected[b])
                total -= 0.5 * deviation * value
                d_expected[a], d_effects[a] = value, -value

            # His PSAs. The t kernels are multiplied together so that one log serves them all.
            product = 1.0
            for j in range(np.uint64(first_test[i]), np.uint64(first_test[i + 1])):
                residual = test_level[j]
                for a in range(size):
                    residual -= test_basis[j, a] * effects[a]
                residual /= scale
                if test_below_limit[j]:
                    position = (asinh(residual) + TABLE_REACH) * _CELLS_PER_UNIT
                    cell = min(int(position), TABLE_CELLS - 1) if position > 0 else 0
                    rise = log_cdf[cell + 1] - log_cdf[cell]
                    total += log_cdf[cell] + (position - cell) * rise
                    d_residual = rise * _CELLS_PER_UNIT / sqrt(1 + residual * residual)
                else:
                    kernel = 1 + residual * residual / df
                    product *= kernel
                    if product > 1e200:
                        total -= (df + 1) / 2 * log(product)
                        product = 1.0
                    d_residual = -(df + 1) / df * residual / kernel
                    measured += 1
                d_scale -= d_residual * residual / scale
                for a in range(size):
                    d_effects[a] -= d_residual / scale * test_basis[j, a]
            total -= (df + 1) / 2 * log(product)

            # His follow-up: the log hazard at a recurrence, less the integral of the hazard.
            offset, d_offset = -centre, 0.0
            for c in range(hazard_x.shape[1]):
                offset += hazard_effects[c] * hazard_x[i, c]
            for j in range(np.uint64(first_node[i]), np.uint64(first_node[i + 1])):
                level = slope = 0.0
                for a in range(size):
                    level += node_level_basis[j, a] * effects[a]
                    slope += node_slope_basis[j, a] * effects[a]
                gain = eta
                if logistic:
                    level = 1 / (1 + exp((LOGISTIC_CENTRE - level) / LOGISTIC_WIDTH))
                    gain *= level * (1 - level) / LOGISTIC_WIDTH
                step = np.uint64(node_step[j])
                log_hazard = log_baseline[step] + offset + eta * level + omega * slope
                log_hazard += phi * node_on_adt[j]
                exposure = node_weight[j] * exp(log_hazard)
                total += node_event[j] * log_hazard - exposure
                d_log_hazard = node_event[j] - exposure
                d_baseline[step] += d_log_hazard
                d_offset += d_log_hazard
                d_eta += d_log_hazard * level
                d_omega += d_log_hazard * slope
                d_phi += d_log_hazard * node_on_adt[j]
                for a in range(size):
                    d_effects[a] += d_log_hazard * (
                        gain * node_level_basis[j, a] + omega * node_slope_basis[j, a]
                    )
            for c in range(hazard_x.shape[1]):
                d_hazard[c] += d_offset * hazard_x[i, c]
            d_centre -= d_offset

            for b in range(size):
                through_z, through_mean = 0.0, d_expected[b]
                for a in range(size):
                    through_z += d_effects[a] * spread[i, a, b]
                    through_mean += d_effects[a] * pull[i, a, b]
                d_z[i, b] = through_z
                for c in range(x.shape[1]):
                    d_mean[b, c] += through_mean * x[i, c]

        d_hazard[-3], d_hazard[-2], d_hazard[-1] = d_eta, d_omega, d_phi
        for c in range(len(hazard_centre)):
            d_hazard[c] += d_centre * hazard_centre[c]
        return (
            np.full(1, total - measured * log(scale)),
            d_z,
            d_mean,
            d_precision,
            np.full(1, d_scale - measured / scale),
            d_baseline,
            d_hazard,
        )

    return log_likelihood  # type: ignore[no-any-return]
