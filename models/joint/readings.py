"""What each PSA contributes to Newton's method, given its residual in units of the t scale."""

import numpy as np

from models.arrays import Bools, Floats
from models.joint import student


def newton_terms(residual: Floats, below_limit: Bools, df: float) -> tuple[Floats, Floats, Floats]:
    """Give log likelihoods, pulls on the fitted level, and curvatures above 0: (starts, tests)."""
    weight = (df + 1) / (df + residual**2)
    pull = weight * residual
    fit = -(df + 1) / 2 * np.log1p(residual**2 / df)
    if below_limit.any():
        limit = residual[:, below_limit]
        down = (student.log_cdf(limit - 0.1, df) - student.log_cdf(limit + 0.1, df)) / 0.2
        fit[:, below_limit], pull[:, below_limit] = student.log_cdf(limit, df), down
        weight[:, below_limit] = -down / np.sqrt(1 + np.minimum(limit, 0) ** 2)
    return fit, pull, weight
