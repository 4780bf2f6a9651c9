"""The per-patient MCMC: one chain for each stored draw, all advanced side by side.

A step is multiple-try independence sampling (iterated sampling importance resampling: Andrieu,
Lee and Vihola 2018). A chain weighs its state and several fresh tries by target over proposal, and
moves to one of them in proportion, which leaves its own target invariant. The proposal adapts
during warm-up. The last step keeps every try with its chance of being chosen.
"""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, Ints
from models.cohort.records import Man
from models.joint.hazard import Hazard
from models.joint.predict.density import Density
from models.joint.predict.mixture import Mixture
from models.joint.predict.modes import find_modes
from models.joint.predict.population import Population

SAMPLES = 4096
_WARM_UP_TRIES = 2048
"""Over all chains, in one step."""
_MOST_WARM_UP_STEPS = 8
_GOOD_EFFICIENCY = 0.6
_TRIES_AT_ONCE = 16384
_TRIES = 32
"""For each chain, in the last step, at least."""
_MOST_BATCHES = 8


@dataclass(frozen=True)
class Posterior:
    """Equally weighted samples of a man's effects, (effects, samples), each with its draw."""

    population: Population
    man: Man
    effects: Floats
    draw: Ints
    hazard: Hazard
    """Lined up with the samples."""


def sample(population: Population, man: Man, seed: int = 0) -> Posterior:
    """Draw a man's effects given his PSAs and no recurrence so far. Same input, same samples."""
    rng, density = np.random.default_rng(seed), Density(population, man)
    chains, proposal = len(population.draws), find_modes(density)
    each = np.arange(chains)

    state = None
    for step in range(_MOST_WARM_UP_STEPS):
        tries = _tries(proposal, _WARM_UP_TRIES, 4, chains, rng)
        if state is not None:
            tries = np.concatenate([state, tries], axis=1)
        log_weight = _log_weight(density, proposal, tries)
        chosen = (_normalised(log_weight).cumsum(axis=0)[:-1] < rng.random(chains)).sum(axis=0)
        state = tries[:, chosen, each][:, None]
        fresh = slice(1 if step else 0, None)
        pooled = _normalised(log_weight[fresh].ravel())
        efficiency = 1 / (len(pooled) * float(pooled @ pooled))
        proposal = proposal.refit(tries[:, fresh].reshape(len(tries), -1), pooled)
        if step and efficiency > _GOOD_EFFICIENCY:
            break

    batches = min(int(np.ceil((_GOOD_EFFICIENCY / efficiency) ** 2)), _MOST_BATCHES)
    tries = _tries(proposal, batches * _TRIES_AT_ONCE, batches * _TRIES, chains, rng)
    tries = np.concatenate([state, tries], axis=1)
    pieces = np.array_split(tries, batches, axis=1)
    weight = _normalised(np.concatenate([_log_weight(density, proposal, p) for p in pieces]))
    kept = _thin(density, tries, weight.ravel(), rng)
    draw = kept % chains
    effects = tries.reshape(len(tries), -1).take(kept, axis=1)
    return Posterior(population, man, effects, draw, density.hazard.take(draw))


def _tries(
    proposal: Mixture, total: int, fewest: int, chains: int, rng: np.random.Generator
) -> Floats:
    count = max(total // chains, fewest)
    return proposal.propose(count * chains, rng).reshape(-1, count, chains)


def _log_weight(density: Density, proposal: Mixture, tries: Floats) -> Floats:
    proposed = proposal.parts(tries.reshape(len(tries), -1)).sum(axis=0)
    return np.asarray(density.log(tries) - np.log(proposed).reshape(tries.shape[1:]))


def _normalised(log_weight: Floats) -> Floats:
    weight = np.exp(np.maximum(log_weight - log_weight.max(axis=0), -40))
    return np.asarray(weight / weight.sum(axis=0))


def _thin(density: Density, tries: Floats, weight: Floats, rng: np.random.Generator) -> Ints:
    """Resample systematically in order of coming risk, which adds next to no noise to the risk."""
    coming = density.hazard.cumulative(tries, density.man.as_of + np.array([0.0, 3.0]))
    order = coming.ravel().argsort()
    reached = weight[order].cumsum(dtype=float)
    ends = (reached * (SAMPLES / reached[-1]) + rng.uniform(0.001, 0.999)).astype(np.intp)
    return order.repeat(np.diff(ends, prepend=0))
