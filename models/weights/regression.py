"""Ridge logistic and Poisson regression, by Newton's method.

Rows are taken in blocks that fit the processor's cache, so time grows only with their number. On
the tall tables of a large cohort that is several times as fast as scikit-learn, which the tests
compare it with.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from models.arrays import Floats
from models.errors import ConvergenceError

Family = Callable[[Floats], tuple[Floats, Floats, Floats]]
"""From the linear predictor to the cumulant function, the mean and the variance."""

_ROWS_AT_ONCE = 2048
_MOST_STEPS = 200
_SETTLED = 1e-5
"""The gain in log posterior that a step promises, below which it is the last."""


def binomial(linear: Floats) -> tuple[Floats, Floats, Floats]:
    """Give the family of a yes-or-no outcome, with the logit link."""
    mean = expit(linear)
    return np.maximum(linear, 0) - np.log(np.maximum(mean, 1 - mean)), mean, mean * (1 - mean)


def poisson(linear: Floats) -> tuple[Floats, Floats, Floats]:
    """Give the family of a rate, with the log link. The weight is the exposure."""
    mean = np.exp(np.minimum(linear, 100))
    return mean, mean, mean


def fit_ridge(
    family: Family, x: Floats, y: Floats, weight: Floats, precision: Floats, start: Floats
) -> tuple[Floats, Floats]:
    """Give the posterior mode under normal priors of mean 0, and the information there."""

    def at(beta: Floats) -> tuple[float, Floats, Floats]:
        value, gradient = -precision @ beta**2 / 2, -precision * beta
        information = np.diag(precision)
        for first in range(0, len(x), _ROWS_AT_ONCE):
            rows = slice(first, first + _ROWS_AT_ONCE)
            linear = x[rows] @ beta
            cumulant, mean, variance = family(linear)
            value += weight[rows] @ (y[rows] * linear - cumulant)
            gradient += (weight[rows] * (y[rows] - mean)) @ x[rows]
            scaled = x[rows] * np.sqrt(weight[rows] * variance)[:, None]
            information += scaled.T @ scaled
        return float(value), gradient, information

    beta, length = start, 1.0
    value, gradient, information = at(beta)
    for _ in range(_MOST_STEPS):
        step = np.linalg.solve(information, gradient)
        if step @ gradient / 2 < _SETTLED:
            return beta + step, information
        trial = at(beta + length * step)
        if trial[0] > value:
            beta, length, (value, gradient, information) = beta + length * step, 1.0, trial
        else:
            length /= 2
    raise ConvergenceError("A regression did not converge.")
