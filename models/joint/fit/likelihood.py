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

PARAMETERS = 7
"""The kernel takes this many parameters, then `design.Data`, and returns as many gradients."""
_CELLS_PER_UNIT = TABLE_CELLS / (2 * TABLE_REACH)


@cache
def compile_likelihood(
    size: int, df: float, logistic: bool, steepest: float, mixed: bool
) -> Callable[..., Any]:
    """Build the kernel for a number of random effects, so that loops over them unroll.

    If it is `mixed`, a man's likelihood is a weighted sum over several rows.
    """
    bounded = steepest < np.inf

    @numba.njit(cache=True, fastmath={"reassoc", "contract", "arcp"}, error_model="numpy")  # type: ignore[untyped-decorator]
    def log_likelihood(
        z: Floats,
        mean: Floats,
        precision: Floats,
        error_scale: Floats,
        log_baseline: Floats,
        hazard_effects: Floats,
        log_shares: Floats,
        x: Floats,
        hazard_x: Floats,
        hazard_centre: Floats,
        first_row: Ints,
        row_log_weight: Floats,
        row_shares: Ints,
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
        node_added: Floats,
        node_weight: Floats,
        node_event: Floats,
        node_step: Ints,
        node_on_adt: Floats,
        log_cdf: Floats,
    ) -> tuple[Floats, ...]:
        steps = len(log_baseline)
        d_z, d_mean = np.zeros(z.shape), np.zeros(mean.shape)
        d_precision, d_baseline = np.zeros((size, size)), np.zeros(steps)
        d_hazard, d_shares = np.zeros(len(hazard_effects)), np.zeros(len(log_shares))
        expected, effects, d_effects = np.empty(size), np.empty(size), np.empty(size)
        eta, omega, phi = hazard_effects[-3], hazard_effects[-2], hazard_effects[-1]
        scale, centre = error_scale[0], 0.0
        for c in range(len(hazard_centre)):
            centre += hazard_effects[c] * hazard_centre[c]
        total = d_scale = d_centre = 0.0
        log_scale = log(scale)

        # What each of a man's rows would add, kept until their shares of his likelihood are known.
        most = np.diff(first_row).max() if mixed else 1
        kept_value, kept_scalars = np.empty(most), np.empty((most, 5))
        kept_vectors, kept_baseline = np.empty((most, 3, size)), np.zeros((most, steps))

        for i in range(len(z)):
            for a in range(size):
                value = 0.0
                for c in range(x.shape[1]):
                    value += mean[a, c] * x[i, c]
                expected[a] = value
            offset = -centre
            for c in range(hazard_x.shape[1]):
                offset += hazard_effects[c] * hazard_x[i, c]
            rows = first_row[i + 1] - first_row[i] if mixed else 1

            for k in range(rows):
                r = np.uint64(first_row[i] + k)
                own = by_scale = by_offset = by_eta = by_omega = by_phi = measured = 0.0
                for a in range(size):
                    value = anchor[r, a]
                    for b in range(size):
                        value += pull[r, a, b] * expected[b] + spread[r, a, b] * z[i, b]
                    effects[a] = value
                    kept_vectors[k, 0, a] = value - expected[a]

                # His effects under the population's normal distribution.
                for a in range(size):
                    value = 0.0
                    for b in range(size):
                        value += precision[a, b] * kept_vectors[k, 0, b]
                    own -= 0.5 * kept_vectors[k, 0, a] * value
                    kept_vectors[k, 1, a], d_effects[a] = value, -value

                # His PSAs. The t kernels are multiplied together so that one log serves them all.
                product, after = 1.0, r + np.uint64(1)
                for j in range(np.uint64(first_test[r]), np.uint64(first_test[after])):
                    residual = test_level[j]
                    for a in range(size):
                        residual -= test_basis[j, a] * effects[a]
                    residual /= scale
                    if test_below_limit[j]:
                        position = (asinh(residual) + TABLE_REACH) * _CELLS_PER_UNIT
                        cell = min(int(position), TABLE_CELLS - 1) if position > 0 else 0
                        rise = log_cdf[cell + 1] - log_cdf[cell]
                        own += log_cdf[cell] + (position - cell) * rise
                        d_residual = rise * _CELLS_PER_UNIT / sqrt(1 + residual * residual)
                    else:
                        kernel = 1 + residual * residual / df
                        product *= kernel
                        if product > 1e200:
                            own -= (df + 1) / 2 * log(product)
                            product = 1.0
                        d_residual = -(df + 1) / df * residual / kernel
                        measured += 1
                    by_scale -= d_residual * residual / scale
                    for a in range(size):
                        d_effects[a] -= d_residual / scale * test_basis[j, a]
                own -= (df + 1) / 2 * log(product) + measured * log_scale

                # His follow-up: the log hazard at a recurrence, less the integral of the hazard.
                for j in range(np.uint64(first_node[r]), np.uint64(first_node[after])):
                    level, slope = (node_added[j, 0], node_added[j, 1]) if mixed else (0.0, 0.0)
                    for a in range(size):
                        level += node_level_basis[j, a] * effects[a]
                        slope += node_slope_basis[j, a] * effects[a]
                    gain, slope_gain = eta, omega
                    if logistic:
                        level = 1 / (1 + exp((LOGISTIC_CENTRE - level) / LOGISTIC_WIDTH))
                        gain *= level * (1 - level) / LOGISTIC_WIDTH
                    if bounded and slope > steepest:
                        slope, slope_gain = steepest, 0.0
                    step = np.uint64(node_step[j])
                    log_hazard = log_baseline[step] + offset + eta * level + omega * slope
                    log_hazard += phi * node_on_adt[j]
                    exposure = node_weight[j] * exp(log_hazard)
                    own += node_event[j] * log_hazard - exposure
                    d_log_hazard = node_event[j] - exposure
                    if mixed:
                        kept_baseline[k, step] += d_log_hazard
                    else:
                        d_baseline[step] += d_log_hazard
                    by_offset += d_log_hazard
                    by_eta += d_log_hazard * level
                    by_omega += d_log_hazard * slope
                    by_phi += d_log_hazard * node_on_adt[j]
                    for a in range(size):
                        d_effects[a] += d_log_hazard * (
                            gain * node_level_basis[j, a] + slope_gain * node_slope_basis[j, a]
                        )

                if mixed:
                    own += row_log_weight[r] + log_shares[row_shares[r, 0]]
                    own += log_shares[row_shares[r, 1]]
                kept_value[k], kept_scalars[k, 0] = own, by_scale - measured / scale
                kept_scalars[k, 1], kept_scalars[k, 2] = by_offset, by_eta
                kept_scalars[k, 3], kept_scalars[k, 4] = by_omega, by_phi
                for a in range(size):
                    kept_vectors[k, 2, a] = d_effects[a]

            own = kept_value[0]
            for k in range(1, rows):
                own = max(own, kept_value[k]) + log(1 + exp(-abs(own - kept_value[k])))
            total += own

            for k in range(rows):
                r = np.uint64(first_row[i] + k)
                share = exp(kept_value[k] - own) if rows > 1 else 1.0
                if mixed:
                    d_shares[row_shares[r, 0]] += share
                    d_shares[row_shares[r, 1]] += share
                    for s in range(steps):
                        d_baseline[s] += share * kept_baseline[k, s]
                        kept_baseline[k, s] = 0.0
                d_scale += share * kept_scalars[k, 0]
                d_centre -= share * kept_scalars[k, 1]
                for c in range(hazard_x.shape[1]):
                    d_hazard[c] += share * kept_scalars[k, 1] * hazard_x[i, c]
                for c in range(3):
                    d_hazard[hazard_x.shape[1] + c] += share * kept_scalars[k, 2 + c]
                for b in range(size):
                    through_z, through_mean = 0.0, kept_vectors[k, 1, b]
                    half = 0.5 * share * kept_vectors[k, 0, b]
                    for a in range(size):
                        through_z += kept_vectors[k, 2, a] * spread[r, a, b]
                        through_mean += kept_vectors[k, 2, a] * pull[r, a, b]
                        d_precision[b, a] -= half * kept_vectors[k, 0, a]
                    d_z[i, b] += share * through_z
                    for c in range(x.shape[1]):
                        d_mean[b, c] += share * through_mean * x[i, c]

        for c in range(len(hazard_centre)):
            d_hazard[c] += d_centre * hazard_centre[c]
        value_out, scale_out = np.full(1, total), np.full(1, d_scale)
        return value_out, d_z, d_mean, d_precision, scale_out, d_baseline, d_hazard, d_shares

    return log_likelihood  # type: ignore[no-any-return]
