"""The weighted Nelson-Aalen estimator of Shen, Wang and Taylor (Biometrics 2017).

For each regime a man is censored at his first departure from it, and weighted by the inverse of
his chance of having adhered and stayed under follow-up. Time moves in steps, and a decision takes
effect at the edge nearest to when the regime would start ADT.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from models.arrays import Bools, Floats
from models.regimes.study import Adherence, Curves, Study
from models.weights.cumulative import cumulative_weights, truncate

STEP_YEARS = 0.2
CAP = 100.0
"""The paper truncates nothing, but a forest can put a chance at 0."""


@dataclass(frozen=True)
class NelsonAalen:
    """The estimates, with the weights and the hazard increments behind them."""

    curves: Curves
    adherence: Adherence
    edges: Floats
    increments: Floats
    """(thresholds + 1, steps): weighted recurrences over the weighted number at risk."""


def papers_sum(increments: Floats, edges: Floats) -> Floats:
    """Sum exp(-cumulative hazard) at the start of each step, which overstates the area."""
    return np.asarray(np.exp(increments - increments.cumsum(axis=-1)) @ np.diff(edges))


def nelson_aalen(
    study: Study,
    times: Floats,
    *,
    weighted: bool = True,
    step: float = STEP_YEARS,
    stabilise_by_stage: bool = False,
) -> NelsonAalen:
    """Estimate each regime's curve, as the product integral of the increments, and its true area.

    Errors treat the weights as known. A numerator that depends on time alone would cancel, so there
    is none. `stabilise_by_stage` applies the paper's, which biases the curve: it is for comparison.
    """
    men = study.visits.patients
    edges = np.union1d(np.arange(0, times[-1], step).round(9), times)
    end = np.minimum(men.followup[:, None], edges[1:])
    spent = np.maximum(end - edges[:-1], 0)
    on_adt = np.clip(end - men.salvage_adt_start[:, None], 0, spent)
    known = (spent > 0) & (men.recurred[:, None] | (end == edges[1:]))
    event = known & men.recurred[:, None] & (end == men.followup[:, None])
    followed = known * study.censoring.weight(np.arange(len(men))[:, None], 0, end)
    upto = 1.0 * (edges[1:, None] <= times)
    last_step = np.searchsorted(edges[1:-1], men.followup)

    results = []
    for raw in _adherence(study, edges, weighted):
        weight = truncate(raw, cap=CAP) * followed
        if stabilise_by_stage:
            weight *= _numerator(weight > 0, event, np.minimum(men.t_stage, 3))
        total = weight.sum(axis=0)
        share = weight / np.maximum(total, 1e-300)
        increment = np.minimum((share * event).sum(axis=0), 1)
        free = np.cumprod(np.append(1, 1 - increment))
        area = free[:-1] * np.where(total > 0, (share * spent).sum(axis=0), np.diff(edges))
        beyond = (area @ upto - area.cumsum()[:, None] + area[:, None] / 2) * upto
        influence = share * (event - increment) / np.maximum(1 - increment, 0.01) @ beyond
        results.append(
            (
                1 - free[np.searchsorted(edges, times)],
                times - area @ upto,
                free[:-1] * (share * on_adt).sum(axis=0) @ upto,
                influence,
                raw[np.arange(len(men)), last_step],
                increment,
            )
        )
    risk, lost, adt, influences, raws, increments = map(np.array, zip(*results, strict=True))
    return NelsonAalen(
        Curves(times, risk, lost, adt, influences.swapaxes(0, 1)),
        Adherence(raws.T, truncate(raws.T, cap=CAP)),
        edges,
        increments,
    )


def _adherence(study: Study, edges: Floats, weighted: bool) -> Iterator[Floats]:
    """Yield each regime's weights, (men, steps)."""
    visits, men = study.visits, np.arange(len(study.visits.patients))[:, None]
    decided = visits.row_at((edges[:-1] + edges[1:]) / 2 - study.delay)
    undecided = (decided < 0) | (visits.man[decided] != men)
    prompts, waiting = study.prompts()
    for prompt, waits in zip(prompts.T, waiting.T, strict=True):
        chance = np.where(prompt, study.chance_in_grace, 1 - study.chance_before_next)
        departs = waits & np.where(prompt, ~study.in_grace, visits.starts)
        weight = cumulative_weights(np.where(waits & weighted, chance, 1), visits.man)
        departed = np.full(len(men), len(visits))
        departed[visits.man[departs]] = np.flatnonzero(departs)
        weight[np.arange(len(visits)) >= departed[visits.man]] = 0
        yield np.where(undecided, 1, weight[decided])


def _numerator(present: Bools, event: Bools, stage: Floats) -> Floats:
    """Give the chance of staying in the analysis given time and stage alone, as proportions."""
    could = np.column_stack([np.ones(len(stage), dtype=bool), (present & ~event)[:, :-1]])
    numerator = np.ones(present.shape)
    for group in np.unique(stage)[:, None] == stage:
        numerator[group] = np.cumprod(present[group].sum(0) / np.maximum(could[group].sum(0), 1))
    return numerator
