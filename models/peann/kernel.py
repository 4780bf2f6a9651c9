"""The network, its gradient and BFGS, compiled. None of it holds the interpreter's lock.

    log rate(x, t) = d . c + sum_h v_h logistic(x . w_h + t u_h)
    error = sum over cells of (exposure * rate - events * log rate) + sum_i decay_i weight_i^2

A net is one vector: (w_h, u_h, v_h) for each unit in turn, and then c. The inputs x, which go to
the units, and d, which skip them, are each (inputs, patterns), with a first row of ones. Events and
exposure are (intervals, patterns), and only the first `reach[j]` patterns count in interval j.

The exponential in a unit is one factor for the pattern times one for the interval, so a cell costs
each unit a division, and the loops over patterns run on vector instructions.
"""

from collections.abc import Callable
from typing import TypeVar, cast

import numba
import numpy as np

from models.arrays import Floats, Ints

MOST_STEPS = 500
_SETTLED = 1e-4
"""A fall in the error, in units of log likelihood, that is not worth another step."""
_LONGEST_MOVE = 2.0
Inputs = tuple[Floats, Floats]
F = TypeVar("F", bound=Callable[..., object])


def _compiled(function: F) -> F:
    fast = {"reassoc", "contract", "arcp", "nsz"}
    return cast(F, numba.njit(cache=True, nogil=True, fastmath=fast, error_model="numpy")(function))


@_compiled
def _exp(x: float) -> float:
    """Give e^x, for x held within 60 of 0, to 9 digits. The library's does not vectorise."""
    y = min(max(x, -60.0), 60.0) / 512
    y = 1 + y * (1 + y / 2 * (1 + y / 3 * (1 + y / 4 * (1 + y / 5 * (1 + y / 6 * (1 + y / 7))))))
    for _ in range(9):
        y *= y
    return y


@_compiled
def _pattern_factors(net: Floats, inputs: Inputs) -> Floats:
    """Give each unit's factor for each pattern, and in a last row the direct part, d . c."""
    x, direct = inputs
    width, patterns = x.shape
    units = (len(net) - len(direct)) // (width + 2)
    factors = np.zeros((units + 1, patterns))
    for h in range(units):
        for i in range(width):
            weight = net[h * (width + 2) + i]
            for p in range(patterns):
                factors[h, p] -= weight * x[i, p]
        for p in range(patterns):
            factors[h, p] = _exp(factors[h, p])
    for i in range(len(direct)):
        weight = net[units * (width + 2) + i]
        for p in range(patterns):
            factors[units, p] += weight * direct[i, p]
    return factors


@_compiled
def _forward(
    net: Floats, size: int, factors: Floats, time: float, count: int, z: Floats, out: Floats
) -> None:
    """Fill `z` with the units' values and `out` with the log rates, for one interval."""
    units = len(factors) - 1
    for p in range(count):
        out[p] = factors[units, p]
    for h in range(units):
        in_time, v = _exp(-net[(h + 1) * size - 2] * time), net[(h + 1) * size - 1]
        for p in range(count):
            z[h, p] = 1 / (1 + factors[h, p] * in_time)
            out[p] += v * z[h, p]


@_compiled
def mean_rate(nets: Floats, inputs: Inputs, times: Floats) -> Floats:
    """Give the rate averaged over nets, (intervals, patterns)."""
    width, patterns = inputs[0].shape
    total, log_rate = np.zeros((len(times), patterns)), np.empty(patterns)
    for n in range(len(nets)):
        factors = _pattern_factors(nets[n], inputs)
        z = np.empty_like(factors)
        for j in range(len(times)):
            _forward(nets[n], width + 2, factors, times[j], patterns, z, log_rate)
            for p in range(patterns):
                total[j, p] += _exp(log_rate[p]) / len(nets)
    return total


Problem = tuple[Inputs, Floats, Floats, Floats, Ints, Floats]
"""Inputs, times, events, exposure, reach and each weight's decay."""


@_compiled
def error(net: Floats, problem: Problem, gradient: Floats) -> float:
    """Give a net's error, and fill in its gradient."""
    inputs, times, events, exposure, reach, decay = problem
    width, patterns = inputs[0].shape
    factors = _pattern_factors(net, inputs)
    z, by_pattern, work = np.empty_like(factors), np.zeros_like(factors), np.empty(patterns)
    total, units = 0.0, len(factors) - 1
    for i in range(len(net)):
        total += decay[i] * net[i] ** 2
        gradient[i] = 2 * decay[i] * net[i]
    for j in range(len(times)):
        count = reach[j]
        _forward(net, width + 2, factors, times[j], count, z, work)
        for p in range(count):
            log_rate = work[p]
            expected = exposure[j, p] * _exp(log_rate)
            total += expected - events[j, p] * log_rate
            work[p] = expected - events[j, p]
            by_pattern[units, p] += work[p]
        for h in range(units):
            last, outer, inner = (h + 1) * (width + 2) - 1, 0.0, 0.0
            for p in range(count):
                share = work[p] * z[h, p]
                slope = share * (1 - z[h, p])
                by_pattern[h, p] += slope
                outer += share
                inner += slope
            gradient[last] += outer
            gradient[last - 1] += inner * net[last] * times[j]
    for h in range(units + 1):
        rows, outer = (inputs[0], net[(h + 1) * (width + 2) - 1]) if h < units else (inputs[1], 1.0)
        for i in range(len(rows)):
            inner = 0.0
            for p in range(patterns):
                inner += by_pattern[h, p] * rows[i, p]
            gradient[h * (width + 2) + i] += inner * outer
    return total


@_compiled
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@_compiled
def minimise(net: Floats, inverse: Floats, problem: Problem) -> None:
    """Run BFGS with backtracking, in place, from a net and a guess at the inverse Hessian."""
    size = len(net)
    gradient, new, step, trial, change, bent = np.empty((6, size))
    value, quiet = error(net, problem, gradient), 0
    for _ in range(MOST_STEPS):
        longest = 0.0
        for i in range(size):
            step[i] = -_dot(inverse[i], gradient)
            longest = max(longest, abs(step[i]))
        slope, length = _dot(step, gradient), min(1.0, _LONGEST_MOVE / longest)
        while True:
            if not slope * length < -1e-12:
                return
            for i in range(size):
                trial[i] = net[i] + length * step[i]
            fall = value - error(trial, problem, new)
            if fall >= -1e-4 * length * slope:
                break
            length *= max(0.1, slope * length / (2 * (fall + slope * length)))
        for i in range(size):
            step[i], change[i] = length * step[i], new[i] - gradient[i]
            net[i], gradient[i] = trial[i], new[i]
        value -= fall
        quiet = quiet + 1 if fall < _SETTLED else 0
        if quiet == 2:
            return
        curvature = _dot(step, change)
        if curvature > 1e-12:
            for i in range(size):
                bent[i] = _dot(inverse[i], change) / curvature
            along = (1 + _dot(change, bent)) / curvature
            for i in range(size):
                first, second = along * step[i] - bent[i], step[i]
                for k in range(size):
                    inverse[i, k] += first * step[k] - second * bent[k]
