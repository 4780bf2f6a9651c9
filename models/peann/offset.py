"""Where a model's hazard is off: a network for observed over predicted hazard."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from models.arrays import Floats
from models.bootstrap import percentile_interval
from models.peann import ensemble
from models.peann.cells import Cells
from models.peann.results import Departure, points
from models.peann.trial import coded
from models.survival.spells import Spells
from models.variables import Variable

_UNITS, _DECAY, _STARTS = 3, 1.6, 3


def departures(
    spells: Spells,
    edges: Floats,
    risk: Floats,
    variables: Sequence[Variable],
    samples: int,
    seed: int,
) -> list[Departure]:
    """Give log(observed / predicted hazard) over time, for all men and then for each subgroup.

    `risk` is each man's predicted risk by each edge after the first, and `spells.man` is his row.
    The offset is the hazard of that curve, times his weighted time at risk.

    A band is the bootstrap's, widened to hold the scatter of cohorts whose events are drawn from
    the offset. The bootstrap alone is too narrow where few events, or no heavy ones, were seen.
    """
    hazard = np.diff(-np.log1p(-np.minimum(risk, 1 - 1e-6)), prepend=0).clip(1e-12) / np.diff(edges)
    overlap = np.diff(np.clip(edges, spells.start[:, None], spells.stop[:, None]))
    events, expected = np.zeros((2, *risk.shape))
    np.add.at(expected, spells.man, spells.weight[:, None] * overlap * hazard[spells.man])
    ended_in = np.searchsorted(edges[1:-1], spells.stop)
    np.add.at(events, (spells.man, ended_in), spells.weight * spells.event)
    cells = Cells.of(coded(list(variables)), events, expected, has_arms=False)

    groups = {"All men": np.ones(len(cells), bool)}
    for variable in variables:
        groups |= variable.groups()
    shares = np.array([cells.merged(1.0 * members)[1] for members in groups.values()])
    totals = shares.sum(axis=2)

    def statistic(nets: ensemble.Ensemble) -> Floats:
        fitted = (shares * nets.rate(cells.inputs, cells.times)).sum(axis=2)
        return np.asarray(
            np.log(np.divide(fitted, totals, out=np.ones_like(totals), where=totals > 0))
        )

    nets = ensemble.fit(cells, _UNITS, _DECAY, _STARTS, seed)
    spell, interval = np.nonzero(overlap)
    man, rng = spells.man[spell], np.random.default_rng(seed)
    mean_count = hazard[man, interval] * overlap[spell, interval]

    def if_right() -> Floats:
        drawn = np.zeros(risk.shape)
        np.add.at(drawn, (man, interval), spells.weight[spell] * rng.poisson(mean_count))
        return statistic(nets.refit(replace(cells, events=drawn), np.ones(len(cells))))

    estimate = statistic(nets)
    low, high = percentile_interval(np.array([if_right() for _ in range(samples)]))
    draws = ensemble.replicates(nets, cells, statistic, samples, seed=seed)
    lower, upper = percentile_interval(draws, estimate)
    values = np.array([estimate, np.fmin(lower, estimate - high), np.fmax(upper, estimate - low)])
    middles = (edges[1:] + edges[:-1]) / 2 - edges[0]
    return [
        Departure(
            name=name,
            observed=round(events[members].sum(), 2),
            expected=round(expected[members].sum(), 2),
            log_ratio=points(middles[total > 0], values[:, index, total > 0]),
        )
        for index, ((name, members), total) in enumerate(zip(groups.items(), totals, strict=True))
    ]
