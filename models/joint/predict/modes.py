"""Finding every mode of a man's posterior.

With t errors, "that reading was real" and "that reading was a stray" are separate modes. Newton's
method is therefore started several times, each start trusting a different run of his tests.
"""

from functools import cache

import numpy as np

from models.arrays import Floats
from models.joint import student
from models.joint.hazard import MAX_LOG_HAZARD, Hazard
from models.joint.predict.density import Density
from models.joint.predict.mixture import Mixture
from models.joint.quadrature import nodes

_MAX_ITERATIONS = 40
_SETTLED = 0.01
"""A squared step, in posterior standard deviations."""
_SAME_MODE = 1.0
_NEGLIGIBLE_SHARE = 1e-4
_MOST_MODES = 4


def find_modes(density: Density) -> Mixture:
    """Approximate the posterior under the typical draw by one component for each mode."""
    specification, typical = density.population.specification, density.population.typical
    df, scale = specification.error_df, typical.error_scale[0]
    basis, level = density.basis / scale, density.level / scale
    limits = density.man.history.below_limit
    expected = typical.effects_mean[0] @ density.x
    precision = np.linalg.inv(typical.effects_covariance[0])

    rule = nodes(np.zeros(1), np.array([density.man.as_of]), specification.hazard_steps)
    hazard = Hazard.of(specification, typical, density.x)
    exposure = rule.weight * hazard.baseline[specification.step_of(rule.years), 0]
    node_level = specification.trajectory.level(rule.years)
    node_slope = hazard.psa_slope * specification.trajectory.slope(rule.years)

    trusted = basis.T * _trusted_runs(len(level))[:, None]
    effects = expected + np.matvec(
        np.linalg.inv(precision + trusted @ basis), trusted @ (level - basis @ expected)
    )
    for _ in range(_MAX_ITERATIONS):
        residual = level - effects @ basis.T
        weight = (df + 1) / (df + residual**2)
        pull = weight * residual
        fit = -(df + 1) / 2 * np.log1p(residual**2 / df)
        if limits.any():
            fit[:, limits], pull[:, limits], weight[:, limits] = _limit_terms(
                residual[:, limits], df
            )

        linked = specification.link(effects @ node_level.T)
        log_hazard = hazard.psa_level * linked + effects @ node_slope.T
        events = exposure * np.exp(np.minimum(log_hazard, MAX_LOG_HAZARD / 2))
        gain = hazard.psa_level * specification.link_gradient(linked)
        direction = gain[:, :, None] * node_level + node_slope

        prior_pull = (expected - effects) @ precision
        gradient = prior_pull + pull @ basis - np.vecmat(events, direction)
        curvature = precision + (basis.T * weight[:, None]) @ basis
        curvature += (direction.mT * events[:, None]) @ direction
        step = np.linalg.solve(curvature, gradient[:, :, None])[:, :, 0]
        if np.vecdot(step, gradient).max() < _SETTLED:
            break
        effects = effects + step

    log_mass = fit.sum(axis=1) - events.sum(axis=1) - np.vecdot(prior_pull, expected - effects) / 2
    return _distinct(effects, curvature, log_mass - np.linalg.slogdet(curvature)[1] / 2)


@cache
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


def _limit_terms(residual: Floats, df: float) -> tuple[Floats, Floats, Floats]:
    """Give a limit's log likelihood, its pull on the fitted level, and a curvature above 0."""
    fit = student.log_cdf(residual, df)
    pull = (student.log_cdf(residual - 0.1, df) - student.log_cdf(residual + 0.1, df)) / 0.2
    return fit, pull, -pull / np.sqrt(1 + np.minimum(residual, 0) ** 2)


def _distinct(centres: Floats, curvature: Floats, log_mass: Floats) -> Mixture:
    """Keep the heaviest start in each mode."""
    mass = np.exp(log_mass - log_mass.max())
    kept: list[int] = []
    while mass.max() > _NEGLIGIBLE_SHARE and len(kept) < _MOST_MODES:
        kept.append(best := int(mass.argmax()))
        apart = centres - centres[best]
        mass[np.vecdot(apart @ curvature[best], apart) < _SAME_MODE] = 0
    mass = np.exp(log_mass[kept] - log_mass.max())
    return Mixture.around(centres[kept], np.linalg.inv(curvature[kept]), mass / mass.sum())
