"""A quick Gaussian mixed model, used only to shape the space that NUTS explores.

Each man's effects are sampled as `anchor + pull @ (mean @ x) + spread @ z`. That is a linear
change of variables, so the posterior is exact whatever the pilot's quality; a good pilot makes
z nearly standard normal and independent of the population's mean.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from models.arrays import Floats
from models.cohort.clinical import log_psa
from models.cohort.records import Tests
from models.joint.specification import Specification

_ITERATIONS = 40
_WEIGHT_OF_A_LIMIT = 0.3
_MEAN_PRECISION, _MEAN_BEND_PRECISION = 0.1, 10.0


@dataclass(frozen=True)
class Pilot:
    """Rough population estimates, and each man's conditional distribution under them."""

    mean: Floats
    covariance: Floats
    error_scale: float
    effects: Floats
    anchor: Floats
    pull: Floats
    spread: Floats


def fit_pilot(specification: Specification, tests: Tests, x: Floats) -> Pilot:
    """Run EM, with outliers weighted down as the t errors would, and limits treated roughly."""
    basis, y = specification.trajectory.linear.level(tests.years), log_psa(tests.psa)
    (men, terms), size, df = x.shape, basis.shape[1], specification.error_df
    by_man = sparse.csr_array((np.ones(len(y)), (tests.man, np.arange(len(y)))), (men, len(y)))
    squares = (basis[:, :, None] * basis[:, None, :]).reshape(len(y), -1)

    free = specification.trajectory.correlated
    ridge = np.where(np.arange(size) < free, _MEAN_PRECISION, _MEAN_BEND_PRECISION).repeat(terms)
    x_squares = (x[:, :, None] * x[:, None]).reshape(men, -1)

    mean, covariance, variance = np.zeros((size, terms)), np.eye(size), 0.1
    weight, target = np.ones(len(y)), y
    for _ in range(_ITERATIONS):
        precision = np.linalg.inv(covariance)
        information = (by_man @ (squares * weight[:, None])).reshape(men, size, size) / variance
        uncertainty = np.linalg.inv(information + precision)
        anchor = np.matvec(uncertainty, by_man @ (basis * (weight * target)[:, None]) / variance)
        pull = uncertainty @ precision
        if free < size:
            # EM moves the mean of barely informed bends too slowly, so it is solved for outright.
            sums = (precision - precision @ pull).reshape(men, -1).T @ x_squares
            mean_information = sums.reshape(size, size, terms, terms).transpose(0, 2, 1, 3)
            mean_information = mean_information.reshape(len(ridge), -1) + np.diag(ridge)
            score = (anchor @ precision).T @ x
            mean = np.linalg.solve(mean_information, score.ravel()).reshape(size, terms)
        effects = anchor + np.matvec(pull, x @ mean.T)

        mean = np.linalg.solve(x.T @ x + 1e-3 * np.eye(terms), x.T @ effects).T
        deviation = effects - x @ mean.T
        covariance = deviation.T @ deviation / men + uncertainty.mean(axis=0)
        if free < size:
            shared = np.diag(covariance)[free:].mean()
            covariance = linalg.block_diag(covariance[:free, :free], shared * np.eye(size - free))
        fitted = np.vecdot(basis, effects[tests.man])
        target = np.where(tests.below_limit, np.minimum(y - np.sqrt(variance), fitted), y)
        error = (target - fitted) ** 2
        error += np.vecdot(squares, uncertainty.reshape(men, -1)[tests.man])
        weight = (df + 1) / (df + error / variance)
        weight[tests.below_limit] *= _WEIGHT_OF_A_LIMIT
        variance = max(float(np.mean(weight * error) / weight.mean()), 1e-4)
    spread = np.linalg.cholesky(uncertainty)
    if free < size:
        # Along these axes the variance of the bends stretches z without turning it.
        spread = spread @ np.linalg.eigh(spread[:, free:].mT @ spread[:, free:])[1]
    return Pilot(mean, covariance, variance**0.5, effects, anchor, pull, spread)
