"""The posterior density of one man's effects under each stored draw."""

import numpy as np

from models.arrays import Floats
from models.cohort.clinical import log_psa
from models.cohort.covariates import design
from models.cohort.records import Man
from models.joint import student
from models.joint.hazard import Hazard, Integral
from models.joint.predict.population import Population

_TESTS_AT_ONCE = 8
"""Keeps the work in cache, and a product of this many t kernels inside single precision."""


class Density:
    """p(effects | draw) p(PSAs | effects, draw) p(no recurrence so far | effects, draw)."""

    def __init__(self, population: Population, man: Man) -> None:
        specification, draws, history = population.specification, population.draws, man.history
        self.population, self.man = population, man
        self.x = design(man.baseline, specification.covariates)
        self.hazard = Hazard.of(specification, draws, self.x, np.float32)
        self.past_hazard = Integral(self.hazard, np.array([0, man.as_of]))
        self.basis = specification.trajectory.level(history.years)
        self.level = log_psa(history.psa)
        self._expected = (draws.effects_mean @ self.x).T.astype(np.float32, order="C")
        self._inverse_scale = (1 / draws.error_scale).astype(np.float32)
        rows = np.column_stack([-self.basis, self.level]).astype(np.float32)
        self._measured = rows[~history.below_limit] / np.float32(specification.error_df**0.5)
        self._limits = rows[history.below_limit]

    def pull(self, covariance: Floats) -> Floats:
        """Give how far each draw moves a mode from where the typical draw has it.

        That is covariance x precision x (the draw's mean - the typical mean), in the effects in
        which the trajectory is linear. Its shape is (effects, 1, draws).
        """
        precision = self.population.precision
        size = len(precision)
        gain = np.zeros(covariance.shape, np.float32)
        gain[:size, :size] = covariance[:size, :size] @ precision
        apart = self._expected - (self.population.typical.effects_mean @ self.x).T.astype(
            np.float32
        )
        return np.asarray(gain @ apart)[:, None]

    def log(self, effects: Floats) -> Floats:
        """Evaluate effects of shape (effects, tries, draws), up to a constant for each draw."""
        df = self.population.specification.error_df
        deviation = effects - self._expected[:, None]
        effects = self.population.specification.trajectory.coefficients(effects)
        total = -self.past_hazard(effects).ravel()
        for a, row in enumerate(self.population.whiten):
            standard = (deviation[: a + 1] * row[: a + 1, None]).sum(axis=0)
            total -= 0.5 * np.square(standard).ravel()

        # One product with (effects, 1) / scale gives the residuals in units of the t scale.
        scaled = np.empty((len(effects) + 1, *effects.shape[1:]), np.float32)
        np.multiply(effects, self._inverse_scale, out=scaled[:-1])
        scaled[-1] = self._inverse_scale
        flat = scaled.reshape(len(scaled), -1)
        for first in range(0, len(self._measured), _TESTS_AT_ONCE):
            kernel = self._measured[first : first + _TESTS_AT_ONCE] @ flat
            np.square(kernel, out=kernel)
            kernel += 1
            with np.errstate(over="ignore"):
                product = np.minimum(kernel.prod(axis=0), 1e38)
            total -= (df + 1) / 2 * np.log(product)
        for row in self._limits:
            total += student.log_cdf(row @ flat, df)
        return np.asarray(total.reshape(effects.shape[1:]))
