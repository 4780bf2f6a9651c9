"""Nets averaged over several starts: fitting, choosing their size and decay, and resampling."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import xlogy

from models.arrays import Floats, Ints
from models.bootstrap import bootstrap
from models.parallel import run_each
from models.peann import kernel
from models.peann.cells import TIME_SPAN, Cells
from models.record import Record

FOLDS = 10
_ON_BIAS, _ON_TIME, _ON_TREATMENT, _ON_OUTPUT, _ON_DIRECT = 0.004, 0.02, 0.1, 0.25, 0.3
"""The decays that are not chosen. They are light, since what these weights carry is reported:
left to cross-validation, a small trial's peaks and interactions are smoothed out of their bands."""


class Setting(Record):
    """A size and a decay, with the held-out negative log likelihood for each patient."""

    units: int
    decay: float
    score: float


@dataclass(frozen=True)
class Ensemble:
    """Fitted nets, each with the inverse Hessian that BFGS ended on."""

    nets: Floats
    inverses: Floats
    decays: Floats

    def rate(self, inputs: kernel.Inputs, times: Floats) -> Floats:
        """Give the mean of the nets' rates, (intervals, patterns)."""
        return kernel.mean_rate(self.nets, inputs, times)

    def refit(self, cells: Cells, copies: Floats) -> "Ensemble":
        """Fit again, starting from these nets, with so many copies of each patient."""
        nets, inverses = self.nets.copy(), self.inverses.copy()
        problem = cells.problem(copies, self.decays)
        for net, inverse in zip(nets, inverses, strict=True):
            kernel.minimise(net, inverse, problem)
        return Ensemble(nets, inverses, self.decays)


def fit(
    cells: Cells, units: int, decay: float, starts: int, seed: int, copies: Floats | None = None
) -> Ensemble:
    """Fit nets from random starts, with each unit's step somewhere within the follow-up.

    `decay` is that of the weights from the covariates to the units.
    """
    (width, direct), rng = map(len, cells.inputs), np.random.default_rng(seed)
    hidden = rng.uniform(-0.7, 0.7, (starts, units, width + 2))
    hidden[..., -2] *= 3
    hidden[..., 0] = hidden[..., -2] * rng.uniform(-TIME_SPAN, TIME_SPAN, (starts, units))
    nets = np.hstack([hidden.reshape(starts, -1), np.zeros((starts, direct))])
    nets[:, -direct] = np.log((cells.events.sum() + 0.5) / cells.exposure.sum())
    of_a_unit = np.array([_ON_BIAS, *[decay] * (width - 1), _ON_TIME, _ON_OUTPUT])
    if cells.has_arms:
        of_a_unit[1] = _ON_TREATMENT
    decays = np.concatenate([np.tile(of_a_unit, units), [0], np.full(direct - 1, _ON_DIRECT)])
    start = Ensemble(nets, np.tile(np.eye(len(decays)), (starts, 1, 1)), decays)
    return start.refit(cells, np.ones(len(cells)) if copies is None else copies)


def deal_folds(cells: Cells, seed: int) -> Ints:
    """Deal patients into ten folds that share the events evenly."""
    shuffled = np.random.default_rng(seed).random(len(cells))
    return np.argsort(np.lexsort((shuffled, cells.events.any(axis=1)))) % FOLDS


def held_out_error(ensemble: Ensemble, cells: Cells, copies: Floats) -> float:
    """Give the negative log likelihood of some patients under the mean rate."""
    events, exposure = cells.merged(copies)
    rate = ensemble.rate(cells.inputs, cells.times)
    return float((exposure * rate - xlogy(events, rate)).sum())


def cross_validate(
    cells: Cells,
    units: Sequence[int],
    decays: Sequence[float],
    *,
    starts: int,
    seed: int,
) -> list[Setting]:
    """Score every pair of size and decay, by ten-fold cross-validation over patients."""
    fold = deal_folds(cells, seed)

    def one(size: int, decay: float, held_out: int) -> float:
        nets = fit(cells, size, decay, starts, seed * FOLDS + held_out, 1.0 * (fold != held_out))
        return held_out_error(nets, cells, 1.0 * (fold == held_out))

    pairs = list(product(units, decays))
    errors = run_each(lambda task: one(*task), product(units, decays, range(FOLDS)))
    scores = np.reshape(errors, (-1, FOLDS)).sum(axis=1) / len(cells)
    return [
        Setting(units=size, decay=decay, score=score)
        for (size, decay), score in zip(pairs, scores, strict=True)
    ]


def best(settings: Sequence[Setting]) -> Setting:
    """Give the setting with the lowest score."""
    return min(settings, key=lambda setting: setting.score)


def replicates(
    ensemble: Ensemble,
    cells: Cells,
    statistic: Callable[[Ensemble], Floats],
    samples: int,
    *,
    seed: int,
) -> Floats:
    """Apply a statistic to nets that are refitted, from a warm start, to resampled patients."""

    def resampled(drawn: Ints) -> Floats:
        return statistic(ensemble.refit(cells, 1.0 * np.bincount(drawn, minlength=len(cells))))

    return bootstrap(resampled, len(cells), samples, seed=seed)
