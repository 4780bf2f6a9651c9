"""The per-patient MCMC: one chain for each stored draw, all advanced side by side.

A step is multiple-try independence sampling (iterated sampling importance resampling: Andrieu,
Lee and Vihola 2018). A chain weighs its state and several fresh tries by target over proposal, and
moves to one of them in proportion, which leaves its own target invariant. The proposal adapts
during warm-up, and is shifted for each chain to where its draw pulls him. The last
step keeps every try with its chance of being chosen.
"""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, Ints
from models.cohort.records import Man
from models.joint.hazard import Hazard, Integral
from models.joint.predict.density import Density
from models.joint.predict.mixture import Mixture
from models.joint.predict.modes import find_modes
from models.joint.predict.population import Population
from models.joint.predict.takeoff import cover_takeoffs
from models.joint.trajectory import Takeoff

SAMPLES = 2048
_WARM_UP_TRIES = 2000
"""Over all chains, in one step."""
_MOST_WARM_UP_STEPS = 8
_GOOD_EFFICIENCY = 0.6
_FEWEST_TRIES, _TRIES_AT_ONCE = 4000, 8000
_MOST_DOUBLINGS = 5
_ALL_BUT_CERTAIN, _EASY = 0.09, 0.3
"""The difficulties up to which the fewest tries do, and twice as many."""


@dataclass(frozen=True)
class Posterior:
    """Equally weighted samples of a man's effects, each with its draw."""

    population: Population
    man: Man
    effects: Floats
    """(coefficients, samples): ready to multiply the trajectory's bases."""
    draw: Ints
    hazard: Hazard
    """Lined up with the samples."""


def sample(population: Population, man: Man, seed: int = 0) -> Posterior:
    """Draw a man's effects given his PSAs and no recurrence so far. Same input, same samples."""
    rng, density = np.random.default_rng(seed), Density(population, man)
    chains, trajectory = len(population.draws), population.specification.trajectory
    can_take_off = isinstance(trajectory, Takeoff)
    proposal = cover_takeoffs(density) if can_take_off else Mixture.around(*find_modes(density))
    shift, each = density.pull(proposal.covariance[0]), np.arange(chains)
    three_years = Integral(density.hazard, man.as_of + np.array([0.0, 3.0]))

    def weigh(tries: Floats) -> Floats:
        proposed = proposal.parts(tries.reshape(len(tries), -1)).sum(axis=0)
        return np.asarray(density.log(tries + shift) - np.log(proposed).reshape(tries.shape[1:]))

    def coming_hazard(tries: Floats) -> Floats:
        return three_years(trajectory.coefficients(tries + shift)).ravel()

    state = np.empty((proposal.centre.shape[1], 0, chains), np.float32)
    for step in range(_MOST_WARM_UP_STEPS):
        fresh = _tries(proposal, _WARM_UP_TRIES, 4, chains, rng)
        tries = np.concatenate([state, fresh], axis=1)
        log_weight = weigh(tries)
        chosen = (_normalised(log_weight).cumsum(axis=0)[:-1] < rng.random(chains)).sum(axis=0)
        state = tries[:, chosen, each][:, None]
        pooled = _normalised(log_weight[-fresh.shape[1] :].ravel())
        efficiency = 1 / (len(pooled) * float(pooled @ pooled))
        proposal = proposal.refit(fresh.reshape(len(fresh), -1), pooled)
        if efficiency > _GOOD_EFFICIENCY and (step or proposal.modes == 1):
            break

    # Error grows with the spread of his risk, and more so where the warm-up found it hard going.
    spread = np.exp(-coming_hazard(state)).std()
    doubt = 2 if can_take_off and step == 1 else 3 if step else 1
    batches = _batches(spread * doubt / efficiency)
    fresh = _tries(proposal, batches * _FEWEST_TRIES, batches * 8, chains, rng)
    tries = np.concatenate([state, fresh], axis=1)
    pieces = np.array_split(tries, max(fresh[0].size // _TRIES_AT_ONCE, 1), axis=1)
    weight = _normalised(np.concatenate([weigh(piece) for piece in pieces]))
    coming = np.concatenate([coming_hazard(piece) for piece in pieces])
    kept = _resample(weight.ravel(), _rough_order(coming), rng)
    draw = kept % chains
    effects = trajectory.coefficients((tries + shift).reshape(len(tries), -1).take(kept, axis=1))
    return Posterior(population, man, effects, draw, density.hazard.take(draw))


def _tries(
    proposal: Mixture, total: int, fewest: int, chains: int, rng: np.random.Generator
) -> Floats:
    count = max(total // chains, fewest)
    return proposal.propose(count * chains, rng).reshape(-1, count, chains)


def _batches(difficulty: float) -> int:
    """Choose how many times the fewest tries to make. Error falls with the root of that."""
    if difficulty < _ALL_BUT_CERTAIN:
        return 1
    doublings = 1 + int(np.ceil(2 * np.log2(max(difficulty / _EASY, 1))))
    return int(2 ** min(doublings, _MOST_DOUBLINGS))


def _normalised(log_weight: Floats) -> Floats:
    weight = np.exp(np.maximum(log_weight - log_weight.max(axis=0), -40))
    return np.asarray(weight / weight.sum(axis=0))


def _rough_order(hazard: Floats) -> Ints:
    """Order positive numbers by their leading bits, four times as fast as `argsort`."""
    places = np.uint32((1 << len(hazard).bit_length()) - 1)
    keys = (hazard.view(np.uint32) << 1) & ~places | np.arange(len(hazard), dtype=np.uint32)
    return np.asarray(np.sort(keys) & places, np.intp)


def _resample(weight: Floats, order: Ints, rng: np.random.Generator) -> Ints:
    """Resample systematically. Done in order of risk, it adds next to no noise to the risk."""
    reached = weight[order].cumsum(dtype=float)
    ends = (reached * (SAMPLES / reached[-1]) + rng.uniform(0.001, 0.999)).astype(np.intp)
    return order.repeat(np.diff(ends, prepend=0))
