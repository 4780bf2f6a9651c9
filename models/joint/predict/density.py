"""The posterior density of one man's effects under each stored draw."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from models.arrays import Floats
from models.cohort.clinical import log_psa
from models.cohort.covariates import design
from models.cohort.records import Man
from models.joint import student
from models.joint.hazard import Integral
from models.joint.predict.population import Population

USUAL_HORIZON = 3.0
_TESTS_AT_ONCE = 12
"""Keeps the work in cache, and a product of this many t kernels inside single precision."""


@dataclass(frozen=True)
class Density:
    """p(effects | draw) p(PSAs | effects, draw) p(no recurrence so far | effects, draw)."""

    population: Population
    man: Man
    past_hazard: Integral
    _past_and_usual: Integral
    hazard_ratio: Floats
    """That of his covariates, under each draw. The integrals leave it out."""
    expected: Floats
    """(effects, 1, draws)."""
    typical_mean: Floats
    basis: Floats
    level: Floats
    _measured: Floats
    _limits: Floats

    @classmethod
    def of(cls, population: Population, man: Man) -> Self:
        """Work out all that does not depend on the effects."""
        specification, history = population.specification, man.history
        x = design(man.baseline, specification.covariates)
        linear = x.astype(np.float32) @ population.by_covariate
        linear = linear.reshape(-1, 1, len(population.draws))
        basis, level = specification.trajectory.level(history.years), log_psa(history.psa)
        rows = np.concatenate([-basis, level[:, None]], axis=1, dtype=np.float32)
        measured = rows[~history.below_limit] / specification.error_df**0.5
        return cls(
            population,
            man,
            *_integrals(population, man.as_of),
            np.exp(linear[-1, 0]),
            linear[:-1],
            population.typical.effects_mean[0] @ x,
            basis,
            level,
            measured,
            rows[history.below_limit],
        )

    def pull(self, covariance: Floats) -> Floats:
        """Give how far each draw moves a mode from where the typical draw has it.

        That is covariance x precision x (the draw's mean - the typical mean), in the effects in
        which the trajectory is linear. Its shape is (effects, 1, draws).
        """
        size, shift = len(covariance), np.zeros_like(self.expected)
        gain = covariance @ self.population.precision
        shift[:size, 0] = gain @ (self.expected[:size, 0] - self.typical_mean[:size, None])
        return shift

    def evaluate(self, effects: Floats) -> tuple[Floats, Floats]:
        """Give minus the log density, up to a constant for each draw, and the usual hazard.

        The effects have the shape (effects, tries, draws).
        """
        population, df = self.population, self.population.specification.error_df
        coefficients = population.specification.trajectory.coefficients(effects)
        past, usual = self._past_and_usual(coefficients) * self.hazard_ratio
        standard = np.einsum("abd,btd->atd", population.whiten, effects - self.expected)
        cost = np.einsum("atd,atd->td", standard, standard).ravel()
        cost += past.ravel()

        # One product with (coefficients, 1) / scale gives the residuals in units of the t scale.
        scaled = np.empty((len(coefficients) + 1, *past.shape), np.float32)
        np.multiply(coefficients, population.inverse_scale, out=scaled[:-1])
        scaled[-1] = population.inverse_scale
        flat = scaled.reshape(len(scaled), -1)
        for first in range(0, len(self._measured), _TESTS_AT_ONCE):
            kernel = self._measured[first : first + _TESTS_AT_ONCE] @ flat
            np.square(kernel, out=kernel)
            kernel += 1
            with np.errstate(over="ignore"):
                product = np.multiply.reduce(kernel)
            cost += (df + 1) / 2 * np.log(product.clip(1, 1e38, out=product))
        for row in self._limits:
            cost -= student.log_cdf(row @ flat, df)
        return cost.reshape(past.shape), usual


@lru_cache(maxsize=4)
def _integrals(population: Population, as_of: float) -> tuple[Integral, Integral]:
    """Prepare the hazard before a time, and with it that after. Men at one landmark share them."""
    past = Integral.of(
        population.hazard, (0, as_of), population.specification.trajectory.past_nodes
    )
    return past, past.beside(Integral.of(population.hazard, (as_of, as_of + USUAL_HORIZON)))
