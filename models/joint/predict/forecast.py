"""What a man's posterior says of his future: his risk of recurrence, and his PSA."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats
from models.cohort.clinical import psa_from_log
from models.joint.predict.density import USUAL_HORIZON
from models.joint.predict.points import t_errors
from models.joint.predict.sampler import SAMPLES, Posterior

_LOWER, _MEDIAN, _UPPER = (int(SAMPLES * share) for share in (0.025, 0.5, 0.975))


@dataclass(frozen=True)
class Band:
    """A central value and a 95% interval at each of several times."""

    centre: Floats
    lower: Floats
    upper: Floats


def grid(horizon: float) -> Floats:
    """Give times from now to the horizon, a quarter or half a year apart."""
    step = 0.25 if horizon <= 5 else 0.5
    return np.append(np.arange(0, horizon - 0.005, step), horizon)


def hazard_within(posterior: Posterior, horizon: float) -> Floats:
    """Give the last row of `cumulative_hazard` over the grid. A smooth hazard needs no grid."""
    if not posterior.population.specification.log_linear:
        return cumulative_hazard(posterior, grid(horizon))[-1:]
    if horizon == USUAL_HORIZON:
        return posterior.usual_hazard[None]
    return cumulative_hazard(posterior, np.array([horizon]))


def cumulative_hazard(posterior: Posterior, years_ahead: Floats) -> Floats:
    """Integrate each sample's hazard without ADT from `as_of`, shape (times, samples)."""
    edges = posterior.man.as_of + np.concatenate([[0], years_ahead])
    return posterior.hazard.cumulative(posterior.effects, edges)


def with_salvage_adt(posterior: Posterior, hazard: Floats) -> Floats:
    """Scale cumulative hazards to what they would be if salvage ADT began at `as_of`."""
    ratio = np.exp(posterior.population.draws.salvage_adt, dtype=np.float32)
    return np.asarray(hazard * ratio[posterior.draw])


def risk(hazard: Floats) -> Band:
    """Give the chance of recurrence by each time if he does not die first: the mean over samples.

    The interval spans his own effects and the population's parameters. It is widened to hold the
    mean when a few samples carry nearly all of the risk.
    """
    return summarise(1 - np.exp(-hazard))


def summarise(chance: Floats) -> Band:
    """Give the mean and interval of each row of chances, (rows, samples), which it reorders."""
    mean = chance.sum(axis=1).astype(float) / chance.shape[1]
    chance.partition(_UPPER)
    chance[:, :_UPPER].partition(_LOWER)
    return Band(mean, np.minimum(chance[:, _LOWER], mean), np.maximum(chance[:, _UPPER], mean))


def psa(posterior: Posterior, years: Floats) -> Band:
    """Give the median and 95% band, in ng/mL, of a test at each time, without salvage ADT."""
    specification, draws = posterior.population.specification, posterior.population.draws
    level = specification.trajectory.level(years).astype(np.float32) @ posterior.effects
    level += draws.error_scale.astype(np.float32)[posterior.draw] * t_errors(
        specification.error_df, SAMPLES
    )
    level.sort(axis=1)
    return Band(*psa_from_log(level[:, [_MEDIAN, _LOWER, _UPPER]].T))
