"""A grid of the times and sizes of a take-off, and how well each would explain a man's PSAs.

Fitting sums over this grid. Prediction builds its proposal from it.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr, logsumexp, ndtr

from models.arrays import Floats, Ints
from models.cohort.clinical import log_psa
from models.cohort.records import History
from models.joint.readings import newton_terms
from models.joint.trajectory import HINGE_SPACING, HINGES, Takeoff

YEAR_STEP = 0.25
YEAR_EDGES = np.arange(HINGES[0], HINGES[-1] + 0.6, YEAR_STEP)
"""The upper edge of each cell of time. The first cell holds all earlier times."""
LOG_SLOPES, LOG_SLOPE_STEP = np.linspace(np.log(0.2), np.log(3.5), 13, retstep=True)
REACH_YEARS = 1.5 * HINGE_SPACING
"""A take-off is rounded, and starts to show up to this long before its time."""
_CELL, _SIZE = np.divmod(np.arange(len(YEAR_EDGES) * len(LOG_SLOPES)), len(LOG_SLOPES))
_POINTS = np.column_stack([np.log(YEAR_EDGES[_CELL] - YEAR_STEP / 2), LOG_SLOPES[_SIZE]])
_COEFFICIENTS = Takeoff().coefficients(np.pad(_POINTS.T, ((3, 0), (0, 0)))).T
_NEWTON_STEPS = 5


@dataclass(frozen=True)
class Options:
    """Every take-off up to some time and then, in the last row, none by that time."""

    cell: Ints
    """For "none", the last cell that he has passed."""
    size: Ints
    point: Floats
    """(options, 2): the log of the year and of the added slope."""
    coefficients: Floats
    """What each option adds to his coefficients."""

    @classmethod
    def until(cls, years: float) -> "Options":
        """List the options in every cell that starts before a time."""
        cells = min(int(np.searchsorted(YEAR_EDGES, years)) + 1, len(YEAR_EDGES))
        count = cells * len(LOG_SLOPES)
        rows = np.append(np.arange(count), count - 1)
        coefficients = _COEFFICIENTS[rows]
        coefficients[-1] = 0
        return cls(_CELL[rows], _SIZE[rows], _POINTS[rows], coefficients)

    def log_prior(self, mean: Floats, sd: Floats) -> Floats:
        """Give each option's log chance, from the means and SDs of log year and log slope."""
        edges = (np.log(YEAR_EDGES) - mean[0]) / sd[0]
        in_cell = np.log(np.maximum(np.diff(ndtr(edges), prepend=0), 1e-300))
        of_size = -0.5 * ((LOG_SLOPES - mean[1]) / sd[1]) ** 2
        chance = in_cell[self.cell] + (of_size - logsumexp(of_size))[self.size]
        chance[-1] = log_ndtr(-edges[self.cell[-1]])
        return np.asarray(chance)


@dataclass(frozen=True)
class Explanations:
    """For each option, Laplace's approximation to his other effects and to p(PSAs | option)."""

    effects: Floats
    covariance: Floats
    log_likelihood: Floats


def explain(
    options: Options, history: History, expected: Floats, precision: Floats, scale: float, df: float
) -> Explanations:
    """Fit the parametric curve to what each option leaves of a man's PSAs."""
    whole = Takeoff().level(history.years) / scale
    basis = whole[:, : len(expected)]
    left = log_psa(history.psa) / scale - options.coefficients @ whole.T
    squares = (basis[:, :, None] * basis[:, None]).reshape(len(basis), precision.size)
    gain = basis @ np.linalg.inv(precision + basis.T @ basis)
    effects = expected + (left - basis @ expected) @ gain
    for step in range(_NEWTON_STEPS + 1):
        fit, pull, weight = newton_terms(left - effects @ basis.T, history.below_limit, df)
        curvature = precision + (weight @ squares).reshape(-1, *precision.shape)
        prior_pull = (expected - effects) @ precision
        if step < _NEWTON_STEPS:
            effects += np.linalg.solve(curvature, (prior_pull + pull @ basis)[..., None])[..., 0]
    height = fit.sum(axis=1) - np.vecdot(prior_pull, expected - effects) / 2
    return Explanations(
        effects, np.linalg.inv(curvature), height - np.linalg.slogdet(curvature)[1] / 2
    )
