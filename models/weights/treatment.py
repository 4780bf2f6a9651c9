"""The chance that usual care starts salvage ADT after a test: one model, pooled over all tests."""

from itertools import combinations
from typing import Literal

import numpy as np

from models.arrays import Floats, Ints
from models.cohort.covariates import CORE, design
from models.weights.bases import cubic, knots_of, ramps
from models.weights.learners import Forest, Logistic, folds_of, out_of_patient
from models.weights.visits import Visits

TreatmentModel = Literal["flexible", "forest", "logistic", "none"]
"""`forest` and `logistic` are those of Shen, Wang and Taylor (2017); `none` ignores PSA."""

_EXCESS_KNOTS = np.array([0, 0.05, 0.15, 0.3, 0.6, 1.0, 2.0])


def chance_of_starting(
    visits: Visits,
    model: TreatmentModel = "flexible",
    *,
    within: float | None = None,
    trees: int = 1000,
    seed: int = 0,
    cross_fit: bool = True,
) -> Floats:
    """Give each row's chance that ADT starts before the next test, from other men's rows.

    With `within`, it is the chance that ADT starts within so many years, whatever tests intervene.
    A row whose follow-up ended before ADT would usually have begun counts for that much less.
    Without `cross_fit` the model sees every row, which gives steadier weights in a small cohort
    when they are used with no outcome model.
    """
    outcome = visits.starts if within is None else visits.wait <= within
    followed = visits.patients.followup[visits.man] - visits.years
    cut_short = ~outcome & (visits.last if within is None else followed < within)
    weight = np.where(cut_short, share_begun(visits.wait[outcome], followed), 1)
    if model == "none":
        return np.full(len(visits), outcome.sum() / max(weight.sum(), 1))
    learner, x = learner_for(model, visits, np.arange(len(visits)), visits.years, trees)
    if not cross_fit and 0 < outcome.sum() < len(outcome):
        return np.asarray(learner.predict(x, outcome, weight[None], seed)[0])
    fold = folds_of(visits.patients.patient_id, seed)[visits.man]
    return out_of_patient(learner, x, outcome, fold, weight=weight, seed=seed)


def share_begun(waits: Floats, years: Floats) -> Floats:
    """Give the share of the waits from a test to ADT that are over after each of some times."""
    return np.searchsorted(np.sort(waits), years, side="right") / max(len(waits), 1)


def learner_for(
    model: TreatmentModel, visits: Visits, rows: Ints, years: Floats, trees: int
) -> tuple[Logistic | Forest, Floats]:
    """Give a model's learner, and its columns for some rows as they stood at some times."""
    if model == "flexible":
        return Logistic(), flexible_columns(visits)[rows]
    stage = visits.patients.t_stage[visits.man[rows]]
    level, change = visits.level[rows], visits.change[rows]
    if model == "forest":
        main = [level, change, stage, years]
        return Forest(trees), np.column_stack(main + [a * b for a, b in combinations(main, 2)])
    return Logistic(100), np.column_stack([cubic(years, 2), level, change, stage == 2, stage > 2])


def flexible_columns(visits: Visits) -> Floats:
    """Describe each row by what a doctor might act on, with knots where ADT was started.

    A doctor with a threshold acts only on a rise to a new high, and is the likelier to do so the
    further that passes the highest rise already left untreated.
    """
    acted = visits.starts if visits.starts.any() else slice(None)
    levels = knots_of(visits.level[acted], 9)
    excess = np.where(visits.rising, visits.level - visits.highest_rising, 0)
    columns = [
        ramps(visits.level, np.union1d(levels, levels[0] - 1)),
        ramps(visits.highest_rising, levels),
        ramps(visits.slope, knots_of(visits.slope[acted], 6)),
        ramps(visits.years, knots_of(visits.years, 4)),
        ramps(excess, _EXCESS_KNOTS),
        # The larger the column, the weaker its prior: these may all but rule treatment out.
        3.0 * np.column_stack([visits.rising, excess > 0, visits.first]),
        design(visits.patients, CORE)[visits.man, 1:] / 4,
    ]
    return np.hstack(columns)
