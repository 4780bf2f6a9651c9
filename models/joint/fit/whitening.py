"""A linear change of variables under which the population's parameters are nearly independent.

NUTS with a diagonal metric explores correlated parameters slowly. As with the pilot, the posterior
is exact whatever the quality of the approximation.
"""

from collections.abc import Callable

import numpy as np
from scipy import optimize

from models.arrays import Bools, Floats

_NUDGE = 1e-3
"""Far above the rounding of a gradient in single precision."""
_ITERATIONS = 100
_FLATTEST = 0.01


def whitening(
    density: Callable[[Floats], tuple[float, Floats]], moving: Bools
) -> tuple[Floats, Floats]:
    """Climb a log density from zero, along the `moving` axes, and take its curvature at the top.

    `density` gives the value and its gradient. The result is the top and a matrix, such that u is
    nearly standard normal in `top + matrix @ u`.
    """
    axes = np.eye(len(moving))

    def depth(step: Floats) -> tuple[float, Floats]:
        value, slope = density(step @ axes[moving])
        return -value, -slope[moving]

    limits = {"maxiter": _ITERATIONS, "gtol": 0.1}
    found = optimize.minimize(
        depth, np.zeros(moving.sum()), jac=True, method="BFGS", options=limits
    )
    top = found.x @ axes[moving]
    falls = np.array([density(top - step)[1] - density(top + step)[1] for step in _NUDGE * axes])
    curvature = (falls + falls.T) / (4 * _NUDGE)
    # The symmetric root keeps each new axis near an old one, whose scale NUTS goes on to tune.
    # Away from the mode a curvature can be negative, and its size is then the best guess.
    scale = np.abs(curvature.diagonal()) ** -0.5
    sizes, directions = np.linalg.eigh(scale[:, None] * curvature * scale)
    root = directions / np.sqrt(np.maximum(np.abs(sizes), _FLATTEST)) @ directions.T
    return top, scale[:, None] * root
