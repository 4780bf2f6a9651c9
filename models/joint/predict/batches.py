"""Making one man's tries, in batches: first until the proposal suits him, then until enough."""

from typing import NamedTuple, Self

import numpy as np

from models.arrays import Floats
from models.joint.predict import chains
from models.joint.predict.density import Density
from models.joint.predict.mixture import Mixture, OneMode
from models.joint.predict.modes import Modes
from models.joint.predict.takeoff import cover_takeoffs
from models.joint.trajectory import Takeoff

_BATCH = 4000
"""Tries over all chains."""
_FEWEST_ROUNDS = 4
_MOST_REFITS = 8
_GOOD_EFFICIENCY, _WORTHWHILE_GAIN = 0.6, 1.1
_SLIGHT_TILT = 0.02
_MOST_DOUBLINGS = 5
_ALL_BUT_CERTAIN, _EASY = 0.09, 0.3
"""The difficulties up to which one batch does, and two."""


class Batch(NamedTuple):
    """Tries as each chain has them, with the last axes (tries, chains)."""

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
    def of(cls, batch: Batch) -> Self:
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


class Start(NamedTuple):
    """A man's first proposal, and how far each chain shifts its tries."""

    density: Density
    proposal: Mixture | OneMode
    shift: Floats
    log_height: Floats
    """Puts the chains' weights on one scale, so that pooling them shows only the proposal's fit."""

    @classmethod
    def of(cls, density: Density, modes: Modes) -> Self:
        """Cover his modes."""
        population, shift = density.population, density.pull(modes.covariance[0])
        height = population.log_height + float(modes.strain[0]) * np.log(population.inverse_scale)
        return cls(density, _first_proposal(density, modes), shift, height)


def make_tries(start: Start, seed: int) -> Batch:
    """Give the tries for the chains to move through. All come from one proposal."""
    density, proposal, shift, log_height = start
    hands = chains.STEPS * len(density.population.draws)
    rounds = max(_BATCH // hands, _FEWEST_ROUNDS)

    def batch(number: int) -> Batch:
        proposed, log_proposal = proposal.propose(rounds, hands, number, seed)
        effects = proposed.reshape(len(proposed), chains.STEPS * rounds, -1) + shift
        cost, usual_hazard = density.evaluate(effects)
        cost += log_proposal.reshape(cost.shape)
        return Batch(effects, log_height - cost, usual_hazard)

    batches, best = [], 0.0
    for step in range(_MOST_REFITS):
        tried = batch(step)
        fit = _Fit.of(tried)
        good = fit.efficiency > _GOOD_EFFICIENCY
        if good and fit.tilt < _SLIGHT_TILT and (step or isinstance(proposal, OneMode)):
            batches.append(tried)
            break
        proposal = proposal.refit((tried.effects - shift).reshape(len(shift), -1), fit.weight)
        if (good and step) or (step > 2 and fit.efficiency < _WORTHWHILE_GAIN * best):
            break
        best = max(best, fit.efficiency)

    # Error grows with the spread of his risk, and more so where the proposal was hard to fit.
    needed = _needed(fit.spread * min(1 + step, 3) / fit.efficiency)
    batches += [batch(step + 1 + more) for more in range(needed - len(batches))]
    if len(batches) == 1:
        return batches[0]
    return Batch(*(np.concatenate(parts, axis=-2) for parts in zip(*batches, strict=True)))


def _first_proposal(density: Density, modes: Modes) -> Mixture | OneMode:
    if isinstance(density.population.specification.trajectory, Takeoff):
        return cover_takeoffs(density, modes)
    if len(modes.share) == 1:
        return OneMode(modes.centre, modes.covariance)
    return Mixture.around(modes.centre, modes.covariance, modes.share)


def _needed(difficulty: float) -> int:
    """Choose how many batches the chains are given. Error falls with the root of that."""
    if difficulty < _ALL_BUT_CERTAIN:
        return 1
    doublings = 1 + int(np.ceil(2 * np.log2(max(difficulty / _EASY, 1))))
    return int(2 ** min(doublings, _MOST_DOUBLINGS))
