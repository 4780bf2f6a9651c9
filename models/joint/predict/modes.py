"""Finding every mode of a man's posterior.

With t errors, "that reading was real" and "that reading was a stray" are separate modes. Newton's
method is therefore started several times, each start trusting a different run of his tests.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from models.arrays import Bools, Floats
from models.joint.hazard import MAX_LOG_HAZARD
from models.joint.predict.density import Density
from models.joint.predict.population import Population
from models.joint.readings import newton_terms

_MAX_ITERATIONS = 40
_SETTLED = 0.04
"""A squared step, in posterior standard deviations."""
_SAME_MODE = 1.0
_NEGLIGIBLE_SHARE = 1e-4
_MOST_MODES = 4


class Modes(NamedTuple):
    """A man's modes, the heaviest first."""

    centre: Floats
    covariance: Floats
    share: Floats
    strain: Floats
    """How fast his PSAs' misfit falls with the log of the error scale: about 1 for each test."""


class _Men(NamedTuple):
    """What Newton's method needs, with men first. Tests and nodes that a man lacks are zeros."""

    expected: Floats
    basis: Floats
    level: Floats
    below_limit: Bools
    exposure: Floats
    node_level: Floats
    node_slope: Floats


def find_modes(densities: Sequence[Density]) -> list[Modes]:
    """Find each man's modes under the typical draw, with no take-off, as if he were alone."""
    if not densities:
        return []
    population, men = densities[0].population, _side_by_side(densities)
    runs = [_trusted_runs(len(density.level)) for density in densities]
    starts = np.arange(max(map(len, runs)))
    trusted = _padded([own.take(starts, axis=0, mode="wrap").T for own in runs]).mT
    information = population.precision + _weighted_squares(trusted, men.basis)
    pull = (trusted * (men.level - men.expected @ men.basis.mT)) @ men.basis
    effects = men.expected + _solve(information, pull)

    centres, curvatures = np.empty_like(effects), np.empty_like(information)
    (heights, strains), left = np.empty((2, *effects.shape[:2])), np.arange(len(effects))
    for _ in range(_MAX_ITERATIONS):
        height, gradient, curvature, strains[left] = _quadratic(population, men, effects)
        step = _solve(curvature, gradient)
        effects, gain = effects + step, np.vecdot(step, gradient)
        centres[left], curvatures[left], heights[left] = effects, curvature, height + gain / 2
        moving = gain.max(axis=1) >= _SETTLED
        if not moving.any():
            break
        if not moving.all():
            men, effects, left = _Men(*(a[moving] for a in men)), effects[moving], left[moving]
    return _distinct(centres, curvatures, strains, heights - np.linalg.slogdet(curvatures)[1] / 2)


def _side_by_side(densities: Sequence[Density]) -> _Men:
    population = densities[0].population
    size, scale = len(population.precision), population.typical.error_scale[0]
    past = [density.past_hazard for density in densities]
    level, slope = np.split(_padded([own.bases for own in past]).astype(float), 2, axis=2)
    exposure = [
        own.weights[0] * (own.baseline @ density.hazard_ratio) / len(population.draws)
        for own, density in zip(past, densities, strict=True)
    ]
    return _Men(
        np.array([density.typical_mean for density in densities])[:, None, :size],
        _padded([density.basis for density in densities])[:, :, :size] / scale,
        _padded([density.level for density in densities])[:, None] / scale,
        _padded([density.man.history.below_limit for density in densities])[:, None],
        _padded(exposure)[:, None],
        level[:, :, :size],
        slope[:, :, :size],
    )


def _padded(arrays: Sequence[Any]) -> Any:
    whole = np.zeros((len(arrays), max(map(len, arrays)), *arrays[0].shape[1:]), arrays[0].dtype)
    for row, array in zip(whole, arrays, strict=True):
        row[: len(array)] = array
    return whole


def _quadratic(population: Population, men: _Men, effects: Floats) -> tuple[Floats, ...]:
    """Give the log density, gradient, a curvature above 0 and strain at (men, starts, effects)."""
    residual = men.level - effects @ men.basis.mT
    fit, pull, weight = newton_terms(residual, men.below_limit, population.specification.error_df)
    hazard, hazard_gradient, hazard_curvature = _past_hazard(population, men, effects)
    apart = men.expected - effects
    prior_pull = apart @ population.precision
    return (
        fit.sum(axis=2) - hazard - np.vecdot(prior_pull, apart) / 2,
        prior_pull + pull @ men.basis - hazard_gradient,
        population.precision + _weighted_squares(weight, men.basis) + hazard_curvature,
        np.vecdot(pull, residual),
    )


def _past_hazard(
    population: Population, men: _Men, effects: Floats
) -> tuple[Floats, Floats, Floats]:
    """Give the cumulative hazard, its gradient and its Gauss-Newton curvature."""
    specification, typical = population.specification, population.typical
    eta, omega = typical.psa_level[0], typical.psa_slope[0]
    if specification.log_linear:
        direction = eta * men.node_level + omega * men.node_slope
        events = _events(men, effects @ direction.mT)
        return events.sum(axis=2), events @ direction, _weighted_squares(events, direction)
    steepest = specification.trajectory.steepest
    linked, slope = specification.link(effects @ men.node_level.mT), effects @ men.node_slope.mT
    events = _events(men, eta * linked + omega * np.minimum(slope, steepest))
    direction = eta * specification.link_gradient(linked[..., None]) * men.node_level[:, None]
    direction = direction + omega * (slope < steepest)[..., None] * men.node_slope[:, None]
    weighted = direction.mT * events[:, :, None]
    return events.sum(axis=2), weighted.sum(axis=3), weighted @ direction


def _events(men: _Men, log_ratio: Floats) -> Floats:
    return np.asarray(men.exposure * np.exp(log_ratio.clip(-np.inf, MAX_LOG_HAZARD / 2)))


def _weighted_squares(weight: Floats, basis: Floats) -> Floats:
    """Sum the outer products of a man's rows, with each start's weights."""
    men, rows, size = basis.shape
    products = (basis[..., None] * basis[:, :, None]).reshape(men, rows, size * size)
    return np.asarray(weight @ products).reshape(men, -1, size, size)


def _solve(matrix: Floats, vector: Floats) -> Floats:
    return np.linalg.solve(matrix, vector[..., None])[..., 0]


@lru_cache(maxsize=128)
def _trusted_runs(tests: int) -> Floats:
    """Choose the tests that each start trusts: a row of ones and zeros for each start."""
    position = np.arange(tests)
    if tests <= 4:
        return (np.arange(2**tests)[:, None] >> position & 1).astype(float)
    cuts = np.array([1, 2, 3, tests // 3, tests // 2, tests - 4, tests - 3, tests - 2, tests - 1])
    alone = np.array([1, tests - 3, tests - 2])
    early = position < cuts[:, None]
    runs = [position >= 0, *early, *~early, *(position != alone[:, None])]
    return np.unique(runs, axis=0).astype(float)


def _distinct(
    centres: Floats, curvatures: Floats, strains: Floats, log_mass: Floats
) -> list[Modes]:
    """Keep the heaviest start in each mode."""
    if not np.isfinite(log_mass).all():
        raise FloatingPointError("The model's draws overflow.")
    mass, men = np.exp(log_mass - log_mass.max(axis=1, keepdims=True)), np.arange(len(centres))
    kept, shares = list[Any](), list[Floats]()
    while mass.max() > _NEGLIGIBLE_SHARE and len(kept) < _MOST_MODES:
        kept.append(best := mass.argmax(axis=1))
        shares.append(mass[men, best])
        apart = centres - centres[men, best, None]
        mass[np.vecdot(apart @ curvatures[men, best], apart) < _SAME_MODE] = 0
    at, share = (men[:, None], np.transpose(kept)), np.transpose(shares)
    share[share <= _NEGLIGIBLE_SHARE] = 0
    share = share / share.sum(axis=1, keepdims=True)
    found = centres[at], np.linalg.inv(curvatures[at]), share, strains[at]
    counts = np.count_nonzero(share, axis=1).tolist()
    return [Modes(*(part[man, :count] for part in found)) for man, count in enumerate(counts)]
