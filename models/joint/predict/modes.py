"""Finding every mode of a man's posterior.

With t errors, "that reading was real" and "that reading was a stray" are separate modes. Newton's
method is therefore started several times, each start trusting a different run of his tests.
"""

from functools import cache

import numpy as np

from models.arrays import Floats
from models.joint.hazard import MAX_LOG_HAZARD, Hazard
from models.joint.predict.density import Density
from models.joint.readings import newton_terms

_MAX_ITERATIONS = 40
_SETTLED = 0.01
"""A squared step, in posterior standard deviations."""
_SAME_MODE = 1.0
_NEGLIGIBLE_SHARE = 1e-4
_MOST_MODES = 4


def find_modes(density: Density) -> tuple[Floats, Floats, Floats]:
    """Give each mode's centre, covariance and share, under the typical draw with no take-off."""
    specification, typical = density.population.specification, density.population.typical
    df, scale = specification.error_df, typical.error_scale[0]
    precision, steepest = density.population.precision, specification.trajectory.steepest
    size = len(precision)
    basis, level = density.basis[:, :size] / scale, density.level / scale
    limits = density.man.history.below_limit
    expected = typical.effects_mean[0, :size] @ density.x

    layout, hazard = density.past_hazard.layout, Hazard.of(specification, typical, density.x)
    exposure = hazard.baseline[layout.step, 0] @ layout.gather
    node_level = layout.bases[:, :size].astype(float)
    node_slope = layout.bases[:, density.basis.shape[1] :][:, :size].astype(float)
    eta, omega = float(hazard.psa_level[0]), float(hazard.psa_slope[0])

    trusted = basis.T * _trusted_runs(len(level))[:, None]
    effects = expected + np.matvec(
        np.linalg.inv(precision + trusted @ basis), trusted @ (level - basis @ expected)
    )
    for _ in range(_MAX_ITERATIONS):
        fit, pull, weight = newton_terms(level - effects @ basis.T, limits, df)

        linked = specification.link(effects @ node_level.T)
        slope = effects @ node_slope.T
        log_hazard = eta * linked + omega * np.minimum(slope, steepest)
        events = exposure * np.exp(np.minimum(log_hazard, MAX_LOG_HAZARD / 2))
        direction = eta * specification.link_gradient(linked[:, :, None]) * node_level
        direction = direction + omega * node_slope * (
            steepest == np.inf or (slope < steepest)[:, :, None]
        )

        prior_pull = (expected - effects) @ precision
        gradient = prior_pull + pull @ basis - np.vecmat(events, direction)
        curvature = precision + (basis.T * weight[:, None]) @ basis
        curvature += (direction.mT * events[:, None]) @ direction
        step = np.linalg.solve(curvature, gradient[:, :, None])[:, :, 0]
        if np.vecdot(step, gradient).max() < _SETTLED:
            break
        effects = effects + step

    gained = np.vecdot(step, gradient) / 2
    log_mass = (
        gained
        + fit.sum(axis=1)
        - events.sum(axis=1)
        - np.vecdot(prior_pull, expected - effects) / 2
    )
    return _distinct(effects + step, curvature, log_mass - np.linalg.slogdet(curvature)[1] / 2)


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


def _distinct(
    centres: Floats, curvature: Floats, log_mass: Floats
) -> tuple[Floats, Floats, Floats]:
    """Keep the heaviest start in each mode."""
    mass = np.exp(log_mass - log_mass.max())
    kept: list[int] = []
    while mass.max() > _NEGLIGIBLE_SHARE and len(kept) < _MOST_MODES:
        kept.append(best := int(mass.argmax()))
        apart = centres - centres[best]
        mass[np.vecdot(apart @ curvature[best], apart) < _SAME_MODE] = 0
    mass = np.exp(log_mass[kept] - log_mass.max())
    return centres[kept], np.linalg.inv(curvature[kept]), mass / mass.sum()
