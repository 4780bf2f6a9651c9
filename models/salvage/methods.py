"""Four estimates of the log hazard ratio of salvage ADT, each with a sandwich standard error.

After Taylor's talk, and Kennedy et al. (2010). All take a cohort of complete men.
"""

from dataclasses import dataclass, fields, replace

import numpy as np
from scipy.special import softmax
from scipy.stats import qmc

from models.arrays import Floats, Ints
from models.cohort.covariates import CORE, design
from models.cohort.records import Cohort
from models.joint.fit.pilot import fit_pilot
from models.joint.specification import Specification
from models.survival.cox import Cox, fit_cox
from models.survival.spells import Spells
from models.weights.bases import knots_of, ramps
from models.weights.cumulative import cumulative_sum, truncate
from models.weights.learners import Logistic
from models.weights.spells import weighted_spells
from models.weights.treatment import chance_of_starting
from models.weights.visits import Visits, visits_of

MATCHED_SET = 10
HEAVIEST_WEIGHT = 20
_STEP_YEARS = 0.25
_POINTS = 16
_REFITS = 3
_LEFT_OUT_SHARE = 0.2


@dataclass(frozen=True)
class LogRatio:
    """A log hazard ratio and its standard error."""

    estimate: float
    standard_error: float


@dataclass(frozen=True)
class Curves:
    """Stage one: each man's untreated PSA curve, from a mixed model with t errors."""

    x: Floats
    """His baseline covariates."""
    effects: Floats
    spread: Floats
    """The Cholesky factor of the uncertainty in his effects."""

    @classmethod
    def of(cls, cohort: Cohort) -> "Curves":
        """Fit the mixed model to the PSAs from before salvage ADT."""
        covariates = CORE if cohort.patients.eqd2_gy is None else (*CORE, "dose")
        x = design(cohort.patients, covariates)
        pilot = fit_pilot(Specification(), cohort.tests, x)
        return cls(x[:, 1:], pilot.effects, pilot.spread)

    def at(self, man: Ints, years: Floats) -> Floats:
        """Give the level and slope of log PSA, (rows, 2), as if untreated."""
        trajectory, effects = Specification().trajectory, self.effects[man]
        bases = (trajectory.level(years), trajectory.slope(years))
        return np.column_stack([np.vecdot(basis, effects) for basis in bases])

    def errors(self, man: Ints, years: Floats, level: float, slope: float) -> Floats:
        """Give evenly spread values, (rows, points), of the error in level Z(t) + slope Z'(t)."""
        trajectory = Specification().trajectory
        direction = level * trajectory.level(years) + slope * trajectory.slope(years)
        points = qmc.MultivariateNormalQMC(np.zeros(direction.shape[1]), rng=0).random(_POINTS)
        # EM takes a test to be as precise as a normal one; a t error carries less information.
        df = Specification().error_df
        spread = np.vecmat(direction, self.spread[man]) * np.sqrt((df + 3) / (df + 1))
        return np.asarray(spread @ np.vstack([points, -points]).T)


def naive(cohort: Cohort, curves: Curves) -> LogRatio:
    """Adjust for baseline covariates only, ignoring that a rising PSA prompts ADT."""
    spells = Spells.of(cohort.patients)
    return _first(fit_cox(spells, np.column_stack([spells.on_adt, curves.x[spells.man]])))


def two_stage(cohort: Cohort, curves: Curves) -> LogRatio:
    """Adjust a Cox model for the current level and slope of each man's untreated curve.

    A treated man's curve is extrapolated, and the mean of an uncertain hazard is not the hazard of
    the mean curve. An offset holds the difference, over the curves on which he would still be well.
    """
    spells = Spells.of(cohort.patients).cut(_STEP_YEARS)
    middle = (np.floor(spells.start / _STEP_YEARS) + 0.5) * _STEP_YEARS
    x = np.column_stack([spells.on_adt, curves.at(spells.man, middle), curves.x[spells.man]])
    cox, offset = fit_cox(spells, x), np.zeros(len(spells))
    for _ in range(_REFITS):
        factor = np.exp(curves.errors(spells.man, middle, *cox.coefficients[1:3]))
        hazard = factor * (cox.expected / np.exp(offset))[:, None]
        so_far = cumulative_sum(np.minimum(hazard, 50), spells.man) - np.minimum(hazard, 50) / 2
        offset = np.log(np.vecdot(softmax(-so_far, axis=1), factor))
        cox = fit_cox(spells, x, offset=offset)
    return _first(cox)


def sequential_stratification(cohort: Cohort, curves: Curves) -> LogRatio:
    """Compare each treated man with the nine untreated men most like him on the day he started.

    Likeness is Mahalanobis distance in PSA level and slope. A control is censored if he starts ADT
    himself, and may serve in many sets.
    """
    men = cohort.patients
    untreated_until = np.minimum(men.followup, men.salvage_adt_start)
    # In this order, the men still untreated on any day come first.
    order = np.argsort(-untreated_until, kind="stable")
    effects, remaining = curves.effects[order].T.copy(), -untreated_until[order]
    sets, states, trajectory = [], [], Specification().trajectory
    for index in np.flatnonzero(men.treated):
        day = men.salvage_adt_start[index : index + 1]
        count = np.searchsorted(remaining, -day[0])
        basis = np.vstack([trajectory.level(day), trajectory.slope(day)])
        apart = basis @ effects[:, :count] - (basis @ curves.effects[index])[:, None]
        # The treated man, at no distance from himself, counts in the spread too.
        mean = apart.sum(axis=1) / (count + 1)
        spread = apart @ apart.T / (count + 1) - np.outer(mean, mean) + 1e-9 * np.eye(2)
        distance = np.einsum("ij,ij->j", np.linalg.inv(spread) @ apart, apart)
        sets.append(np.append(index, _nearest(order[:count], distance, MATCHED_SET - 1)))
        states.append(curves.at(sets[-1], day))

    man, stratum = np.concatenate(sets), np.repeat(np.arange(len(sets)), [len(s) for s in sets])
    index_case = np.diff(stratum, prepend=-1) != 0
    stop = np.where(index_case, men.followup[man], untreated_until[man])
    event = men.recurred[man] & (stop == men.followup[man])
    start = men.salvage_adt_start[men.treated][stratum]
    spells = Spells(man, start, stop, event, index_case, np.ones(len(man)))
    x = np.column_stack([index_case, np.concatenate(states), curves.x[man]])
    return _first(fit_cox(spells, x, stratum))


def _nearest(men: Ints, distance: Floats, count: int) -> Ints:
    """Pick so many men by distance, and then by their place in the cohort."""
    if len(men) > count:
        near = distance <= np.partition(distance, count - 1)[count - 1]
        men, distance = men[near], distance[near]
    return men[np.lexsort((men, distance))[:count]]


def candidate_visits(cohort: Cohort, seed: int) -> tuple[Visits, Floats]:
    """Keep each man's rows from the test at which ADT became a real option, with their chances.

    No weight can stand in for a kind of man who is never treated. A man is a candidate once his
    chance of ADT reaches a level that four in five of the treated men had when they started.
    """
    visits = visits_of(cohort, longest_gap=np.inf)
    chance = chance_of_starting(visits, seed=seed)
    option = chance >= np.quantile(chance[visits.starts], _LEFT_OUT_SHARE)
    kept = cumulative_sum(option.astype(float), visits.man) > 0.5
    rows = {f.name: getattr(visits, f.name)[kept] for f in fields(visits) if f.name != "patients"}
    return replace(visits, **rows), chance[kept]


def since_entry(spells: Spells) -> Spells:
    """Count each man's time from the start of his first spell."""
    entry = spells.start[np.searchsorted(spells.man, spells.man)]
    return replace(spells, start=spells.start - entry, stop=spells.stop - entry)


def structural_spells(cohort: Cohort, seed: int) -> Spells:
    """Weight the candidates towards a world in which ADT starts as often, but by time alone."""
    visits, chance = candidate_visits(cohort, seed)
    years = visits.years - visits.years[np.searchsorted(visits.man, visits.man)]
    time = np.column_stack([ramps(years, knots_of(years, 5)), visits.first])
    by_time: Floats = np.ones(len(visits))
    if not visits.starts.all():
        by_time = Logistic().predict(time, visits.starts, np.ones((1, len(visits))), seed)[0]
    spells = since_entry(weighted_spells(visits, chance, by_time))
    return replace(spells, weight=truncate(spells.weight, cap=HEAVIEST_WEIGHT))


def marginal_structural(spells: Spells) -> LogRatio:
    """Fit a Cox model with ADT as its only covariate to weighted or randomised follow-up."""
    return _first(fit_cox(spells, spells.on_adt[:, None].astype(float)))


def _first(cox: Cox) -> LogRatio:
    return LogRatio(float(cox.coefficients[0]), float(np.sqrt(cox.covariance[0, 0])))
