"""The per-patient MCMC: one chain for each stored draw, all advanced side by side.

The proposal adapts until it fits him, and is shifted for each chain to where its draw pulls him.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from models.arrays import Floats, Ints
from models.cohort.records import Man
from models.joint.hazard import Hazard
from models.joint.predict import chains
from models.joint.predict.batches import Start, make_tries
from models.joint.predict.density import Density
from models.joint.predict.modes import find_modes
from models.joint.predict.points import chances
from models.joint.predict.population import Population

SAMPLES = 2048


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


def sample(population: Population, man: Man, seed: int = 0) -> Posterior:
    """Draw a man's effects given his PSAs and no recurrence so far. Same input, same samples."""
    return sample_each(population, [man], seed)[0]


def sample_each(population: Population, men: Sequence[Man], seed: int = 0) -> list[Posterior]:
    """Give what `sample` gives each man, sooner: their modes are all sought at once."""
    densities = [Density.of(population, man) for man in men]
    # Small steps are several times as quick in a row as between the batches, which fill the cache.
    starts = list(map(Start.of, densities, find_modes(densities)))
    return [_run(start, seed) for start in starts]


def _run(start: Start, seed: int) -> Posterior:
    density, tries = start.density, make_tries(start, seed)
    population, size = density.population, len(density.expected)
    hazard, effects = tries.usual_hazard.ravel(), tries.effects.reshape(size, -1)
    chance = chains.chance_of_ending_at(tries.log_weight)
    kept = chains.resample(chance, hazard, SAMPLES, chances(size, seed)[1])
    coefficients = population.specification.trajectory.coefficients(effects.take(kept, axis=1))
    return Posterior(
        population, density.man, coefficients, kept, density.hazard_ratio, hazard.take(kept)
    )
