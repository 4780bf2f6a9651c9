"""The per-patient MCMC: one chain for each stored draw, all advanced side by side.

The proposal adapts until it fits him, and is shifted for each chain to where its draw pulls him.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from models.arrays import Floats, Ints
from models.cohort.records import Man
from models.joint.hazard import Hazard
from models.joint.predict import chains
from models.joint.predict.density import Density
from models.joint.predict.mixture import Mixture, OneMode
from models.joint.predict.modes import Modes, find_modes
from models.joint.predict.points import chances
from models.joint.predict.population import Population
from models.joint.predict.takeoff import cover_takeoffs
from models.joint.trajectory import Takeoff

SAMPLES = 2048
_BATCH = 4000
"""Tries over all chains."""
_FEWEST_ROUNDS = 4
_MOST_REFITS = 8
_GOOD_EFFICIENCY = 0.6
_SLIGHT_TILT = 0.02
_MOST_DOUBLINGS = 5
_ALL_BUT_CERTAIN, _EASY = 0.09, 0.3
"""The difficulties up to which one batch does, and two."""


@dataclass(frozen=True)
class Posterior:
    """Equally weighted samples of a man's effects, each with its draw."""

    population: Population
    man: Man
    effects: Floats
    """(coefficients, samples): ready to multiply the trajectory's bases."""
    kept: Ints
    """The tries that became the samples."""
    hazard_ratio: Floats
    """That of his covariates, under each draw."""
    usual_hazard: Floats
    """Each sample's cumulative hazard over the usual horizon."""

    @cached_property
    def draw(self) -> Ints:
        """Give each sample's draw."""
        return self.kept % len(self.population.draws)

    @cached_property
    def hazard(self) -> Hazard:
        """Give his hazard lined up with the samples."""
        return self.population.hazard.times(self.hazard_ratio).take(self.draw)


class _Batch(NamedTuple):
    """Tries as proposed; then, with the axes (tries, chains), as each chain has them."""

    proposed: Floats
    effects: Floats
    log_weight: Floats
    usual_hazard: Floats


class _Fit(NamedTuple):
    """How well a proposal suits him, from a batch pooled over the chains."""

    weight: Floats
    efficiency: float
    spread: float
    """The SD of his risk."""
    tilt: float
    """The covariance of risk and weight. Chains are slow to reach heavy tries, which biases."""

    @classmethod
    def of(cls, batch: _Batch) -> Self:
        weight = chains.relative(batch.log_weight.ravel())
        weight /= weight.sum()
        free = np.exp(-batch.usual_hazard.ravel())
        free -= weight @ free
        weighted, count = weight * free, len(weight)
        return cls(
            weight,
            1 / (count * float(weight @ weight)),
            float(weighted @ free) ** 0.5,
            count * abs(float(weighted @ weight)),
        )


def sample(population: Population, man: Man, seed: int = 0) -> Posterior:
    """Draw a man's effects given his PSAs and no recurrence so far. Same input, same samples."""
    return sample_each(population, [man], seed)[0]


def sample_each(population: Population, men: Sequence[Man], seed: int = 0) -> list[Posterior]:
    """Give what `sample` gives each man, sooner: their modes are all sought at once."""
    densities = [Density.of(population, man) for man in men]
    proposals = list(map(_first_proposal, densities, find_modes(densities)))
    return [_run(*his, seed) for his in zip(densities, proposals, strict=True)]


def _first_proposal(density: Density, modes: Modes) -> Mixture | OneMode:
    if isinstance(density.population.specification.trajectory, Takeoff):
        return cover_takeoffs(density, modes)
    if len(modes.share) == 1:
        return OneMode(modes.centre, modes.covariance)
    return Mixture.around(*modes)


def _run(density: Density, proposal: Mixture | OneMode, seed: int) -> Posterior:
    population, man = density.population, density.man
    trajectory, count = population.specification.trajectory, len(population.draws)
    hands, shift = chains.STEPS * count, density.pull(proposal.covariance[0])
    rounds = max(_BATCH // hands, _FEWEST_ROUNDS)

    def batch(number: int) -> _Batch:
        proposed, log_proposal = proposal.propose(rounds, hands, number, seed)
        effects = proposed.reshape(len(proposed), -1, count) + shift
        log_weight, usual_hazard = density.evaluate(effects)
        log_weight -= log_proposal.reshape(-1, count)
        return _Batch(proposed, effects, log_weight, usual_hazard)

    batches = []
    for step in range(_MOST_REFITS):
        tried = batch(step)
        fit = _Fit.of(tried)
        good = fit.efficiency > _GOOD_EFFICIENCY
        if good and fit.tilt < _SLIGHT_TILT and (step or isinstance(proposal, OneMode)):
            batches.append(tried)
            break
        proposal = proposal.refit(tried.proposed, fit.weight)
        if good and step:
            break

    # Error grows with the spread of his risk, and more so where the proposal was hard to fit.
    needed = _batches(fit.spread * min(1 + step, 3) / fit.efficiency)
    batches += [batch(step + 1 + more) for more in range(needed - len(batches))]

    hazard = np.concatenate([each.usual_hazard for each in batches]).ravel()
    chance = chains.chance_of_ending_at(np.concatenate([each.log_weight for each in batches]))
    effects = np.concatenate([each.effects for each in batches], axis=1).reshape(len(shift), -1)
    kept = chains.resample(chance, hazard, SAMPLES, chances(len(shift), seed)[1])
    coefficients = trajectory.coefficients(effects.take(kept, axis=1))
    return Posterior(population, man, coefficients, kept, density.hazard_ratio, hazard.take(kept))


def _batches(difficulty: float) -> int:
    """Choose how many batches the chains are given. Error falls with the root of that."""
    if difficulty < _ALL_BUT_CERTAIN:
        return 1
    doublings = 1 + int(np.ceil(2 * np.log2(max(difficulty / _EASY, 1))))
    return int(2 ** min(doublings, _MOST_DOUBLINGS))
