"""The chance of staying under follow-up. Death from another cause ends follow-up like any loss."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, Ints
from models.cohort.covariates import CORE, design
from models.weights.bases import knots_of, ramps
from models.weights.learners import Forest, Logistic, folds_of, out_of_patient
from models.weights.treatment import TreatmentModel, learner_for
from models.weights.visits import Visits

STEP_YEARS = 0.5
_HIGHEST_CHANCE = 0.8


@dataclass(frozen=True)
class Censoring:
    """Each man's cumulative hazard of being lost, at multiples of `STEP_YEARS`: (men, edges)."""

    hazard: Floats

    def weight(self, man: Ints, since: Floats | float, until: Floats) -> Floats:
        """Give 1 over the chance that a man followed at one time is still followed at a later."""
        return np.exp(self._at(man, until) - self._at(man, np.asarray(since)))

    def _at(self, man: Ints, years: Floats) -> Floats:
        position = np.minimum(years / STEP_YEARS, self.hazard.shape[1] - 1)
        step = np.minimum(position.astype(int), self.hazard.shape[1] - 2)
        low, high = self.hazard[man, step], self.hazard[man, step + 1]
        return np.asarray(low + (position - step) * (high - low))


def fit_censoring(
    visits: Visits,
    until: float,
    model: TreatmentModel = "flexible",
    *,
    trees: int = 1000,
    seed: int = 0,
) -> Censoring:
    """Model loss in each half year up to a time, given the last PSA and whether ADT has begun."""
    men, starts = visits.patients, np.arange(0, until, STEP_YEARS)
    left = (men.followup[:, None] - starts) / STEP_YEARS
    man, step = np.nonzero((left > 0) | (left == 0) & ~men.recurred[:, None])
    hazard = np.zeros((len(men), len(starts) + 1))
    if model == "none":
        return Censoring(hazard)

    share, years, rows = left[man, step], starts[step], visits.row_at(starts)[man, step]
    lost = (share < 1) & ~men.recurred[man] & (men.followup[man] < until)
    learner: Logistic | Forest
    if model == "flexible":
        learner, x = Logistic(1.0), _columns(visits, rows, years)
    else:
        learner, x = learner_for(model, visits, rows, years, trees)
    chance = out_of_patient(
        learner,
        np.column_stack([x, men.salvage_adt_start[man] <= years]),
        lost,
        folds_of(men.patient_id, seed)[man],
        weight=np.where(lost, 1, np.minimum(share, 1)),
        seed=seed,
    )
    hazard[man, step + 1] = -np.log1p(-np.minimum(chance, _HIGHEST_CHANCE))
    return Censoring(hazard.cumsum(axis=1))


def _columns(visits: Visits, rows: Ints, years: Floats) -> Floats:
    men, man = visits.patients, visits.man[rows]
    columns = [
        ramps(years, np.union1d(knots_of(years, 7, trim=0), [STEP_YEARS, 1])),
        ramps(visits.level[rows], knots_of(visits.level[rows], 4)),
        np.clip(visits.slope[rows], -1, 1) / 4,
        design(men, CORE)[man, 1:] / 4,
    ]
    if men.age is not None and not np.isnan(men.age).all():
        columns.append(np.nan_to_num(men.age - np.nanmean(men.age))[man] / 10)
    return np.column_stack(columns)
