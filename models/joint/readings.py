"""What each PSA contributes to Newton's method, given its residual in units of the t scale."""

import numpy as np

from models.arrays import Bools, Floats
from models.joint import student

_AROUND = np.array([-0.1, 0, 0.1])[:, None]


def newton_terms(residual: Floats, below_limit: Bools, df: float) -> tuple[Floats, Floats, Floats]:
    """Give log likelihoods, pulls on the fitted level, and curvatures above 0: (..., tests)."""
    kernel = 1 + residual**2 / df
    weight, fit = (df + 1) / df / kernel, -(df + 1) / 2 * np.log(kernel)
    pull = weight * residual
    if below_limit.any():
        below_limit = np.broadcast_to(below_limit, residual.shape)
        limit = residual[below_limit]
        lower, fit[below_limit], upper = student.log_cdf(limit + _AROUND, df)
        pull[below_limit] = down = (lower - upper) / 0.2
        weight[below_limit] = -down / np.sqrt(1 + np.minimum(limit, 0) ** 2)
    return fit, pull, weight
