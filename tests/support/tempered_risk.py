"""A man's risk under one draw of any trajectory, with no knowledge of his modes.

Particles are tempered from prior to posterior, and importance sampling around them gives the risk.
It shares only the trajectory's bases with the sampler, and is far slower.
"""

from functools import partial

import numpy as np
from scipy import stats
from scipy.optimize import brentq
from scipy.special import logsumexp, softmax, stdtr
from sklearn.mixture import GaussianMixture

from models.cohort.covariates import design

_CELLS_A_YEAR = 12
_MOVES = 4
_PARTICLES = 3000
_CLUSTERS = 10


def hazard_terms(specification, draw, man, start, end):
    """Give a midpoint rule's level and slope bases, and its weights times the baseline hazard."""
    edges = np.unique(np.clip(np.arange(60 * _CELLS_A_YEAR) / _CELLS_A_YEAR, start, end))
    years = (edges[1:] + edges[:-1]) / 2
    offset = draw.hazard_covariates[0] @ design(man.baseline, specification.covariates)[1:]
    baseline = draw.log_baseline_hazard[0, np.searchsorted(specification.hazard_steps, years)]
    trajectory = specification.trajectory
    return (
        trajectory.level(years),
        trajectory.slope(years),
        np.diff(edges) * np.exp(baseline + offset),
    )


def cumulative_hazard(specification, draw, terms, coefficients):
    level, slope, weight = terms
    bounded = np.minimum(slope @ coefficients, specification.trajectory.steepest)
    log_ratio = draw.psa_level[0] * (level @ coefficients) + draw.psa_slope[0] * bounded
    return weight @ np.exp(np.minimum(log_ratio, 200))


def tempered_risk(specification, draw, man, batches=4):
    """Give the 3-year risk without salvage ADT, from so many batches of importance sampling."""
    trajectory, history, df = specification.trajectory, man.history, specification.error_df
    mean = draw.effects_mean[0] @ design(man.baseline, specification.covariates)
    root, basis = np.linalg.cholesky(draw.effects_covariance[0]), trajectory.level(history.years)
    past = hazard_terms(specification, draw, man, 0, man.as_of)
    ahead = hazard_terms(specification, draw, man, man.as_of, man.as_of + 3)
    rng, particles = np.random.default_rng(0), _PARTICLES

    def coefficients(z):
        return trajectory.coefficients(mean[:, None] + root @ z)

    def log_likelihood(z):
        c = coefficients(z)
        residual = (np.log(history.psa + 0.1)[:, None] - basis @ c) / draw.error_scale[0]
        measured = -(df + 1) / 2 * np.log1p(residual[~history.below_limit] ** 2 / df).sum(axis=0)
        limits = np.log(stdtr(df, residual[history.below_limit])).sum(axis=0)
        return measured + limits - cumulative_hazard(specification, draw, past, c)

    def move(z, fit, heat):
        """Take a Metropolis step along the difference between two other particles."""
        size = rng.choice([0.25, 0.6, 1.0], particles)
        tried = z + size * (z[:, rng.permutation(particles)] - z[:, rng.permutation(particles)])
        tried_fit = log_likelihood(tried)
        gain = heat * (tried_fit - fit) - (tried**2 - z**2).sum(axis=0) / 2
        accepted = np.log(rng.random(particles)) < gain
        return np.where(accepted, tried, z), np.where(accepted, tried_fit, fit)

    z, heat = rng.standard_normal((len(mean), particles)), 0.0
    fit = log_likelihood(z)
    while heat < 1:
        step = _longest_step(fit, 1 - heat)
        places = (np.arange(particles) + 0.5) / particles
        kept = np.searchsorted(softmax(step * fit).cumsum(), places)
        z, fit, heat = z[:, kept], fit[kept], 1.0 if step == 1 - heat else heat + step
        for _ in range(_MOVES):
            z, fit = move(z, fit, heat)

    clusters = GaussianMixture(_CLUSTERS, reg_covar=1e-4, tol=0.01, random_state=0).fit(z.T)
    parts = [stats.multivariate_t(np.zeros(len(z)), np.eye(len(z)), df=10)]
    parts += map(partial(stats.multivariate_t, df=6), clusters.means_, 1.2 * clusters.covariances_)
    counts = np.append(500, 200 + 12_000 * clusters.weights_).astype(int)
    log_weights, risks = [], []
    for _ in range(batches):
        z = np.vstack([p.rvs(n, random_state=rng) for p, n in zip(parts, counts, strict=True)]).T
        proposed = logsumexp([part.logpdf(z.T) for part in parts], axis=0, b=counts[:, None])
        log_weights.append(log_likelihood(z) - (z**2).sum(axis=0) / 2 - proposed)
        risks.append(-np.expm1(-cumulative_hazard(specification, draw, ahead, coefficients(z))))
    return softmax(np.concatenate(log_weights)) @ np.concatenate(risks)


def _longest_step(fit, most):
    """Find the rise in heat that keeps the effective number of particles at 70%."""

    def spare(step):
        return 1 / (softmax(step * fit) ** 2).sum() - 0.7 * len(fit)

    return most if spare(most) >= 0 else brentq(spare, 0, most)
