"""The network, its gradient and BFGS, compiled. None of it holds the interpreter's lock.

    log rate(x, t) = b + sum_h v_h logistic(a_h + x . w_h + t u_h)
    error = sum over cells of (exposure * rate - events * log rate) + decay * |all but b|^2

A net is one vector: (a_h, w_h, u_h, v_h) for each unit in turn, and then b. Inputs are (1 +
covariates, patterns), with a first row of ones. Events and exposure are (intervals, patterns), and
only the first `reach[j]` patterns count in interval j.

The exponential in a unit is one factor for the pattern times one for the interval, so a cell costs
each unit a division, and the loops over patterns run on vector instructions.
"""

from collections.abc import Callable
from typing import TypeVar, cast

import numba
import numpy as np

from models.arrays import Floats, Ints

MOST_STEPS = 500
_SETTLED = 1e-5
"""A fall in the error, in units of log likelihood, that is not worth another step."""
_LONGEST_MOVE = 2.0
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
def _pattern_factors(net: Floats, inputs: Floats) -> Floats:
    width, patterns = inputs.shape
    factors = np.zeros((len(net) // (width + 2), patterns))
    for h in range(len(factors)):
        for i in range(width):
            weight = net[h * (width + 2) + i]
            for p in range(patterns):
                factors[h, p] -= weight * inputs[i, p]
        for p in range(patterns):
            factors[h, p] = _exp(factors[h, p])
    return factors


@_compiled
def _forward(net: Floats, factors: Floats, time: float, count: int, z: Floats, out: Floats) -> None:
    """Fill `z` with the units' values and `out` with the log rates, for one interval."""
    size = len(net) // len(factors)
    for p in range(count):
        out[p] = net[-1]
    for h in range(len(factors)):
        in_time, v = _exp(-net[(h + 1) * size - 2] * time), net[(h + 1) * size - 1]
        for p in range(count):
            z[h, p] = 1 / (1 + factors[h, p] * in_time)
            out[p] += v * z[h, p]


@_compiled
def mean_rate(nets: Floats, inputs: Floats, times: Floats) -> Floats:
    """Give the rate averaged over nets, (intervals, patterns)."""
    patterns = inputs.shape[1]
    total, log_rate = np.zeros((len(times), patterns)), np.empty(patterns)
    for n in range(len(nets)):
        factors = _pattern_factors(nets[n], inputs)
        z = np.empty_like(factors)
        for j in range(len(times)):
            _forward(nets[n], factors, times[j], patterns, z, log_rate)
            for p in range(patterns):
                total[j, p] += _exp(log_rate[p]) / len(nets)
    return total


Problem = tuple[Floats, Floats, Floats, Floats, Ints, float]
"""Inputs, times, events, exposure, reach and decay."""


@_compiled
def error(net: Floats, problem: Problem, gradient: Floats) -> float:
    """Give a net's error, and fill in its gradient."""
    inputs, times, events, exposure, reach, decay = problem
    width, patterns = inputs.shape
    factors = _pattern_factors(net, inputs)
    z, by_pattern, work = np.empty_like(factors), np.zeros_like(factors), np.empty(patterns)
    total = gradient[-1] = 0.0
    for i in range(len(net) - 1):
        total += decay * net[i] ** 2
        gradient[i] = 2 * decay * net[i]
    for j in range(len(times)):
        count, residuals = reach[j], 0.0
        _forward(net, factors, times[j], count, z, work)
        for p in range(count):
            log_rate = work[p]
            expected = exposure[j, p] * _exp(log_rate)
            total += expected - events[j, p] * log_rate
            work[p] = expected - events[j, p]
            residuals += work[p]
        gradient[-1] += residuals
        for h in range(len(factors)):
            last, outer, inner = (h + 1) * (width + 2) - 1, 0.0, 0.0
            for p in range(count):
                share = work[p] * z[h, p]
                slope = share * (1 - z[h, p])
                by_pattern[h, p] += slope
                outer += share
                inner += slope
            gradient[last] += outer
            gradient[last - 1] += inner * net[last] * times[j]
    for h in range(len(factors)):
        for i in range(width):
            inner = 0.0
            for p in range(patterns):
                inner += by_pattern[h, p] * inputs[i, p]
            gradient[h * (width + 2) + i] += inner * net[(h + 1) * (width + 2) - 1]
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
