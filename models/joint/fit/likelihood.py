"""The joint log likelihood and its gradient, compiled as one function.

Automatic differentiation over whole arrays would pass through memory once for each operation.
A row's terms are in single precision, and the rows' values are summed in double. Terms that
depend on no parameter are left out.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from models.arrays import Floats, Ints
from models.joint.fit import terms
from models.joint.fit.elementary import compiled, f32, split
from models.joint.fit.lanes import LANES

PARAMETERS = 8
"""The kernel takes this many parameters, then `design.Data`, and returns as many gradients."""


@cache
def compile_likelihood(size: int, df: float, logistic: bool, steepest: float) -> Callable[..., Any]:
    """Build the kernel for a number of random effects and a form of the model."""
    add_measured, add_limits = terms.measured_psas(size, df), terms.psas_below_limits(size)
    add_follow_up = terms.follow_up(size, logistic, steepest)

    @compiled
    def log_likelihood(
        z: Floats,
        mean: Floats,
        precision: Floats,
        error_scale: Floats,
        log_baseline: Floats,
        hazard_effects: Floats,
        log_shares: Floats,
        shift: Floats,
        first_row: Ints,
        row_log_weight: Floats,
        row_shares: Ints,
        x: Floats,
        anchor: Floats,
        change: Floats,
        pilot_deviation: Floats,
        first_test: Ints,
        tests: Floats,
        measured: Ints,
        limit_row: Ints,
        limits: Floats,
        log_cdf: Floats,
        first_node: Ints,
        node_copy: Ints,
        nodes: Floats,
    ) -> tuple[Floats, ...]:
        blocks, scale = len(x), error_scale[0]
        expected = np.zeros((blocks, size, LANES), f32)
        _add_product(expected, mean, x)
        # What the change of variables acts on: his expected effects, shifted, and then his z.
        given = np.zeros((blocks, 2 * size, LANES), f32)
        _add_product(given, shift, pilot_deviation)
        _add(given, expected)
        for man in range(len(z)):
            for row in range(first_row[man], first_row[man + 1]):
                b, i = split(row, LANES)
                for a in range(size):
                    given[b, size + a, i] = z[man, a]
        offset = np.zeros((blocks, 1, LANES), f32)
        ratios = np.zeros((1, x.shape[1]))
        for c in range(1, x.shape[1]):
            ratios[0, c] = hazard_effects[c - 1]
        _add_product(offset, ratios, x)

        effects, deviation = anchor.copy(), np.empty((blocks, size, LANES), f32)
        for b in range(blocks):
            for a in range(size):
                for c in range(2 * size):
                    for i in range(LANES):
                        effects[b, a, i] += change[b, a, c, i] * given[b, c, i]
                for i in range(LANES):
                    deviation[b, a, i] = effects[b, a, i] - expected[b, a, i]

        # His effects under the population's normal distribution, his PSAs and his follow-up.
        own = np.zeros((blocks, 1 + size, LANES), f32)
        by_expected = np.zeros((blocks, size, LANES), f32)
        _add_product(by_expected, precision, deviation)
        for b in range(blocks):
            for a in range(size):
                for i in range(LANES):
                    own[b, 0, i] -= f32(0.5) * deviation[b, a, i] * by_expected[b, a, i]
                    own[b, 1 + a, i] = -by_expected[b, a, i]
        by_scale = add_measured(effects, own, scale, first_test, tests)
        add_limits(effects, own, by_scale, scale, limit_row, limits, log_cdf)
        by_step, by_ratio = add_follow_up(
            effects, own, offset, log_baseline, hazard_effects, first_node, node_copy, nodes
        )
        total, share, d_shares = _sum_rows(own, log_shares, first_row, row_log_weight, row_shares)

        by_given = np.zeros((blocks, 2 * size, LANES), f32)
        for b in range(blocks):
            for c in range(2 * size):
                for a in range(size):
                    for i in range(LANES):
                        by_given[b, c, i] += own[b, 1 + a, i] * change[b, a, c, i]
        _add(by_expected, by_given)
        d_z = np.zeros(z.shape)
        for man in range(len(z)):
            for row in range(first_row[man], first_row[man + 1]):
                b, i = split(row, LANES)
                for a in range(size):
                    d_z[man, a] += share[b, i] * by_given[b, size + a, i]

        # The first of x is 1, and the offset moves every step of the baseline alike.
        by_step_and_x = _sum_products(share, by_step, len(log_baseline), x, x.shape[1])
        d_baseline, d_hazard = np.zeros(len(log_baseline)), np.zeros(len(hazard_effects))
        for step in range(len(log_baseline)):
            d_baseline[step] = by_step_and_x[step, 0]
            for c in range(1, x.shape[1]):
                d_hazard[c - 1] += by_step_and_x[step, c]
        d_ratios = _sum_products(share, by_ratio, 3, x, 1)
        for c in range(3):
            d_hazard[c - 3] = d_ratios[c, 0]
        d_log_scale = _sum_products(share, by_scale.reshape(-1, 1, LANES), 1, x, 1)[0, 0]
        return (
            np.full(1, total - measured[0] * np.log(scale)),
            d_z,
            _sum_products(share, by_expected, size, x, x.shape[1]),
            -0.5 * _sum_products(share, deviation, size, deviation, size),
            np.full(1, (d_log_scale - measured[0]) / scale),
            d_baseline,
            d_hazard,
            d_shares,
            _sum_products(share, by_given, size, pilot_deviation, size),
        )

    return log_likelihood


@compiled
def _add(out: Floats, vectors: Floats) -> None:
    """Add each lane's vector to that lane, in as many fields as both have."""
    for b in range(len(out)):
        for a in range(min(out.shape[1], vectors.shape[1])):
            for i in range(LANES):
                out[b, a, i] += vectors[b, a, i]


@compiled
def _add_product(out: Floats, matrix: Floats, vectors: Floats) -> None:
    """Add a matrix times each lane's vector to the first fields of that lane."""
    for b in range(len(out)):
        for a in range(matrix.shape[0]):
            for c in range(matrix.shape[1]):
                factor = f32(matrix[a, c])
                for i in range(LANES):
                    out[b, a, i] += factor * vectors[b, c, i]


@compiled
def _sum_products(share: Floats, left: Floats, rows: int, right: Floats, columns: int) -> Floats:
    """Sum, over lanes, the share times the outer product of the first fields of two vectors."""
    total, lanes = np.zeros((rows, columns)), np.zeros((rows, columns, LANES), f32)
    for b in range(len(share)):
        for a in range(rows):
            for c in range(columns):
                for i in range(LANES):
                    lanes[a, c, i] += share[b, i] * left[b, a, i] * right[b, c, i]
    for a in range(rows):
        for c in range(columns):
            for i in range(LANES):
                total[a, c] += lanes[a, c, i]
    return total


@compiled
def _sum_rows(
    own: Floats, log_shares: Floats, first: Ints, log_weight: Floats, shares: Ints
) -> tuple[float, Floats, Floats]:
    """Give the log likelihood, each row's share of its man's, and the gradient in `log_shares`."""
    total, d_shares = 0.0, np.zeros(len(log_shares))
    share, value = np.zeros(len(own) * LANES, f32), np.empty(len(log_weight))
    for man in range(len(first) - 1):
        rows, highest = range(np.uint64(first[man]), np.uint64(first[man + 1])), -np.inf
        for row in rows:
            b, i = split(row, LANES)
            value[row] = own[b, 0, i] + log_weight[row]
            value[row] += log_shares[shares[row, 0]] + log_shares[shares[row, 1]]
            highest = max(highest, value[row])
        if len(rows) == 1:
            total += value[first[man]]
            share[first[man]] = 1
            d_shares[shares[first[man], 0]] += 1
            d_shares[shares[first[man], 1]] += 1
            continue
        whole = 0.0
        for row in rows:
            value[row] = np.exp(value[row] - highest)
            whole += value[row]
        total += highest + np.log(whole)
        for row in rows:
            share[row] = value[row] / whole
            d_shares[shares[row, 0]] += value[row] / whole
            d_shares[shares[row, 1]] += value[row] / whole
    return total, share.reshape(-1, LANES), d_shares
