"""The first proposal for a man who may have taken off."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_ndtr, softmax

from models.arrays import Floats
from models.joint import takeoffs
from models.joint.predict.density import Density
from models.joint.predict.mixture import Mixture
from models.joint.predict.modes import Modes

_BANDS = 3
"""Time, size and trend lie along a curved ridge, which takes several components to follow."""


def cover_takeoffs(density: Density, modes: Modes) -> Mixture:
    """Cover the modes in which he has not yet taken off, and bands of times when he may have."""
    population, history = density.population, density.man.history
    typical, size = population.typical, population.specification.trajectory.correlated
    mean, covariance = density.typical_mean, typical.effects_covariance[0]
    sd = np.sqrt(np.diag(covariance)[size:])
    options = takeoffs.Options.until(history.years.max(initial=0))
    explained = takeoffs.explain(
        options,
        history,
        mean[:size],
        population.precision,
        typical.error_scale[0],
        population.specification.error_df,
    )
    log_share = explained.log_likelihood + options.log_prior(mean[size:], sd)
    taken_off = 1 - softmax(log_share)[-1]

    year, spread = _above(np.log(takeoffs.YEAR_EDGES[options.cell[-1]]), mean[size], sd[0])
    parts = [
        (
            np.append(centre, [year, mean[-1]]),
            _extended(own, [spread, sd[1] ** 2]),
            share * (1 - taken_off),
        )
        for centre, own, share, _ in zip(*modes, strict=True)
    ]

    weight = softmax(log_share[:-1]) + 1e-12
    points = np.hstack([explained.effects, options.point])[:-1]
    for band in _bands(weight):
        own = band / band.sum()
        centre = own @ points
        cell = np.array([takeoffs.YEAR_STEP / np.exp(centre[size]), takeoffs.LOG_SLOPE_STEP])
        within = _extended(np.tensordot(own, explained.covariance[:-1], 1), cell**2 / 8)
        between = (points - centre).T * own @ (points - centre)
        parts.append((centre, within + between, taken_off * band.sum()))
    return Mixture.around(*map(np.array, zip(*parts, strict=True)))


def _extended(covariance: Floats, variances: ArrayLike) -> Floats:
    """Add independent variables to a covariance."""
    whole = np.diag(np.append(np.zeros(len(covariance)), variances))
    whole[: len(covariance), : len(covariance)] = covariance
    return whole


def _bands(weight: Floats) -> Floats:
    """Split weights, which sum to 1, into consecutive parts with equal sums."""
    starts = np.arange(_BANDS)[:, None] / _BANDS
    reached: Floats = np.append(0, weight.cumsum())
    return np.diff(reached.clip(starts, starts + 1 / _BANDS))


def _above(edge: float, mean: float, sd: float) -> tuple[float, float]:
    """Give the mean and variance of a normal variable that is known to be above an edge."""
    standard = (edge - mean) / sd
    ratio = np.exp(-(standard**2) / 2 - log_ndtr(-standard)) / np.sqrt(2 * np.pi)
    return mean + sd * ratio, sd**2 * (1 + standard * ratio - ratio**2)
