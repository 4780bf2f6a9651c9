"""What a row's PSAs and its follow-up add to the log likelihood, with their derivatives.

Each function takes `effects`, (blocks, effects, lanes), and adds to `own`, (blocks, 1 + effects,
lanes): the row's log likelihood, and then its derivative in each effect. The number of effects
is fixed when a function is built, so that loops over them unroll. The work of one lane is a
function of its own, without which LLVM vectorises only part of the loop over lanes.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from models.arrays import Floats, Ints
from models.joint.fit.elementary import compiled, exp, f32, inlined, log, split
from models.joint.fit.lanes import LANES
from models.joint.specification import LOGISTIC_CENTRE, LOGISTIC_WIDTH
from models.joint.student import TABLE_CELLS, TABLE_REACH

_Arrays = tuple[Floats, ...]
_CELLS_PER_UNIT = TABLE_CELLS / (2 * TABLE_REACH)


def measured_psas(size: int, df: float) -> Callable[..., Any]:
    """Build the terms of measured PSAs. They give each row's derivative in the log of the scale."""

    @inlined
    def add_one(arrays: _Arrays, inverse: Any, b: int, j: int, i: int) -> None:
        effects, own, tests, by_scale = arrays
        residual = tests[j, size, i]
        for a in range(size):
            residual -= tests[j, a, i] * effects[b, a, i]
        residual *= inverse
        kernel = f32(1) + residual * residual * f32(1 / df)
        own[b, 0, i] -= f32((df + 1) / 2) * log(kernel)
        pull = f32((df + 1) / df) * residual / kernel
        by_scale[b, i] += pull * residual
        for a in range(size):
            own[b, 1 + a, i] += pull * inverse * tests[j, a, i]

    @compiled
    def add(effects: Floats, own: Floats, scale: float, first: Ints, tests: Floats) -> Floats:
        effects, own = _fixed(effects, size), _fixed(own, 1 + size)
        tests, inverse = _fixed(tests, size + 1), f32(1 / scale)
        by_scale = np.zeros((len(effects), LANES), f32)
        arrays = effects, own, tests, by_scale
        for b in range(len(effects)):
            for j in range(np.uint64(first[b]), np.uint64(first[b + 1])):
                for i in range(LANES):
                    add_one(arrays, inverse, b, j, i)
        return by_scale

    return add


def psas_below_limits(size: int) -> Callable[..., Any]:
    """Build the terms of results such as "<0.1", which add to `by_scale` too."""

    @compiled
    def add(
        effects: Floats,
        own: Floats,
        by_scale: Floats,
        scale: float,
        rows: Ints,
        limits: Floats,
        log_cdf: Floats,
    ) -> None:
        inverse = f32(1 / scale)
        for j in range(len(limits)):
            b, i = split(rows[j], LANES)
            residual = limits[j, size]
            for a in range(size):
                residual -= limits[j, a] * effects[b, a, i]
            residual *= inverse
            root = np.sqrt(f32(1) + residual * residual)
            asinh = np.copysign(log(abs(residual) + root), residual)
            position = (asinh + TABLE_REACH) * _CELLS_PER_UNIT
            cell = int(min(position, TABLE_CELLS - 1)) if position > 0 else 0
            rise = log_cdf[cell + 1] - log_cdf[cell]
            own[b, 0, i] += log_cdf[cell] + (position - cell) * rise
            pull = -f32(rise * _CELLS_PER_UNIT) / root
            by_scale[b, i] += pull * residual
            for a in range(size):
                own[b, 1 + a, i] += pull * inverse * limits[j, a]

    return add


def follow_up(size: int, logistic: bool, steepest: float) -> Callable[..., Any]:
    """Build the log hazard at a recurrence, less the integral of the hazard.

    It gives each row's derivatives in the steps of the baseline, and in the effects of PSA level,
    PSA slope and ADT, which are the last three of `ratios`.
    """
    added, weight, event, on_adt = 2 * size, 2 * size + 2, 2 * size + 3, 2 * size + 4

    @inlined
    def add_one(
        arrays: _Arrays, values: tuple[Any, ...], b: int, step: int, j: Any, i: int
    ) -> None:
        effects, own, offset, nodes, by_step, by_ratio = arrays
        baseline, eta, omega, phi = values
        level, slope = nodes[j, added, i], nodes[j, added + 1, i]
        for a in range(size):
            level += nodes[j, a, i] * effects[b, a, i]
            slope += nodes[j, size + a, i] * effects[b, a, i]
        gain, slope_gain = eta, omega if slope < f32(steepest) else f32(0)
        slope = min(slope, f32(steepest))
        if logistic:
            odds = exp((f32(LOGISTIC_CENTRE) - level) * f32(1 / LOGISTIC_WIDTH))
            level = f32(1) / (f32(1) + odds)
            gain *= level * (f32(1) - level) * f32(1 / LOGISTIC_WIDTH)
        log_hazard = baseline + offset[b, 0, i] + eta * level + omega * slope
        log_hazard += phi * nodes[j, on_adt, i]
        exposure = nodes[j, weight, i] * exp(log_hazard)
        own[b, 0, i] += nodes[j, event, i] * log_hazard - exposure
        excess = nodes[j, event, i] - exposure
        by_step[b, step, i] += excess
        by_ratio[b, 0, i] += excess * level
        by_ratio[b, 1, i] += excess * slope
        by_ratio[b, 2, i] += excess * nodes[j, on_adt, i]
        for a in range(size):
            direction = gain * nodes[j, a, i] + slope_gain * nodes[j, size + a, i]
            own[b, 1 + a, i] += excess * direction

    @compiled
    def add(
        effects: Floats,
        own: Floats,
        offset: Floats,
        log_baseline: Floats,
        ratios: Floats,
        first: Ints,
        copy: Ints,
        nodes: Floats,
    ) -> tuple[Floats, Floats]:
        effects, own = _fixed(effects, size), _fixed(own, 1 + size)
        offset, nodes, steps = _fixed(offset, 1), _fixed(nodes, on_adt + 1), len(log_baseline)
        eta, omega, phi = f32(ratios[-3]), f32(ratios[-2]), f32(ratios[-1])
        by_step = np.zeros((len(effects), steps, LANES), f32)
        by_ratio = np.zeros((len(effects), 3, LANES), f32)
        arrays = effects, own, offset, nodes, by_step, by_ratio
        for stretch in range(len(first) - 1):
            b, step = split(stretch, steps)
            baseline = f32(log_baseline[step])
            for slot in range(np.uint64(first[stretch]), np.uint64(first[stretch + 1])):
                j = np.uint64(copy[slot])
                for i in range(LANES):
                    add_one(arrays, (baseline, eta, omega, phi), b, step, j, i)
        return by_step, by_ratio

    return add


@inlined
def _fixed(array: Floats, fields: int) -> Floats:
    """Give the same array with constant strides, by which the compiler tells its fields apart."""
    return as_strided(array, (len(array), fields, LANES), (4 * LANES * fields, 4 * LANES, 4))
