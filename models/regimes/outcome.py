"""The outcome model: the hazard of recurrence, given what a man's tests had shown by some row.

It is a two-stage model. A mixed model turns his tests so far into a course of PSA without ADT, and
a Poisson model relates the hazard to that course, on and off ADT. Untreated men teach it most of
what it knows of PSA, which lets it speak of men whom usual care seldom treats.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from models.arrays import Floats, Ints
from models.cohort.covariates import CORE, design
from models.cohort.records import Tests
from models.joint.fit.pilot import fit_pilot
from models.joint.specification import Specification
from models.joint.trajectory import Parametric
from models.weights.bases import knots_of, ramps
from models.weights.cumulative import cumulative_sum
from models.weights.regression import fit_ridge, poisson
from models.weights.visits import Visits

STEP_YEARS = 0.5
_SHAPE = Parametric()
_TIME_KNOTS = np.array([0, 2, 4, 6, 10, 15])
_ON_ADT_KNOTS = np.array([0, 1, 2, 4, 8])
_HIGHEST_LOG_HAZARD = 2.5
_BEND_SD = 0.4
_ADT_CHANGE_SD = 0.3
"""Of each step in ADT's effect, along time on ADT and along the PSA at which it began."""


@dataclass(frozen=True)
class Course:
    """Each row's estimate of the man's PSA course, from his tests up to and including that one."""

    visits: Visits
    effects: Floats
    covariates: Floats
    """(men, covariates)."""
    level_knots: Floats
    slope_knots: Floats
    start_knots: Floats

    @classmethod
    def of(cls, visits: Visits, tests: Tests) -> Self:
        """Fit the mixed model, and update each man's effects test by test."""
        x = design(visits.patients, CORE)
        pilot = fit_pilot(Specification(), tests, x)
        basis = _SHAPE.level(visits.years) * ~visits.first[:, None]
        variance, precision = 1.3 * pilot.error_scale**2, np.linalg.inv(pilot.covariance)
        information = cumulative_sum(basis[:, :, None] * basis[:, None], visits.man) / variance
        pull = cumulative_sum(basis * visits.level[:, None], visits.man) / variance
        pull += (x @ pilot.mean.T @ precision)[visits.man]
        effects = np.linalg.solve(information + precision, pull[..., None])[..., 0]

        men = visits.patients
        ends, end = effects[visits.last][men.recurred], men.followup[men.recurred]
        level = np.vecdot(_SHAPE.level(visits.years), effects)
        return cls(
            visits,
            effects,
            x[:, 1:] - x[:, 1:].mean(axis=0),
            knots_of(np.vecdot(_SHAPE.level(end), ends), 5),
            knots_of(np.vecdot(_SHAPE.slope(end), ends), 5),
            knots_of(level[visits.starts], 9),
        )

    def at(self, rows: Ints, years: Floats) -> tuple[Floats, Floats]:
        """Give the level and slope of the course at one time for each row."""
        effects = self.effects[rows]
        return np.vecdot(_SHAPE.level(years), effects), np.vecdot(_SHAPE.slope(years), effects)

    def columns(self, rows: Ints, years: Floats, adt_start: Floats) -> Floats:
        """Give the hazard's columns, each scaled by the prior SD of its coefficient."""
        visits, treated = self.visits, (adt_start < years)[:, None]
        level, slope = self.at(rows, years)
        then, _ = self.at(rows, visits.years[rows])
        surprise = np.clip(visits.level[rows] - then, -1, 1)
        on_adt = [
            np.full(len(rows), 3.0),
            _ADT_CHANGE_SD * ramps(years - adt_start, _ON_ADT_KNOTS),
            _ADT_CHANGE_SD * (ramps(then, self.start_knots) - 0.5),
        ]
        return np.column_stack(
            [
                np.full(len(rows), 10.0),
                ramps(years, _TIME_KNOTS),
                level,
                3 * slope,
                _BEND_SD * ramps(level, self.level_knots),
                _BEND_SD * ramps(slope, self.slope_knots),
                0.5 * surprise,
                self.covariates[visits.man[rows]],
                treated * np.column_stack(on_adt),
            ]
        )


@dataclass(frozen=True)
class Outcome:
    """The fitted hazard."""

    course: Course
    coefficients: Floats
    influence: Floats
    """(men, coefficients): each man's part in their error."""

    def hazard(self, columns: Floats) -> Floats:
        """Give the hazard for rows of `Course.columns`."""
        return np.exp(np.clip(columns @ self.coefficients, -20, _HIGHEST_LOG_HAZARD))


def fit_outcome(visits: Visits, tests: Tests) -> Outcome:
    """Fit to all follow-up: untreated time by row, and time on ADT by half year."""
    men, course = visits.patients, Course.of(visits, tests)
    untreated = np.flatnonzero(visits.stop > visits.years)
    starts = np.flatnonzero(visits.starts)
    steps = np.arange(0, men.followup.max(), STEP_YEARS)
    begins = visits.stop[starts, None] + steps
    which, step = np.nonzero(begins < men.followup[visits.man[starts], None])

    rows = np.concatenate([untreated, starts[which]])
    man = visits.man[rows]
    begin = np.concatenate([visits.years[untreated], begins[which, step]])
    end = np.concatenate([visits.stop[untreated], begins[which, step] + STEP_YEARS])
    exposure = np.minimum(end, men.followup[man]) - begin
    event = men.recurred[man] & (end >= men.followup[man])
    adt_start = np.concatenate([np.full(len(untreated), np.inf), visits.stop[starts[which]]])
    # A piece is described at a fixed time after it begins, since its length gives its event away.
    x = course.columns(rows, begin + STEP_YEARS / 2, adt_start)

    start = np.zeros(x.shape[1])
    start[0] = np.log((event.sum() + 0.5) / exposure.sum()) / x[0, 0]
    coefficients, information = fit_ridge(
        poisson, x, event / exposure, exposure, np.ones(len(start)), start
    )
    expected = exposure * np.exp(x @ coefficients)
    by_man = sparse.csr_array((event - expected, (man, np.arange(len(man)))), (len(men), len(man)))
    return Outcome(course, coefficients, np.linalg.solve(information, (by_man @ x).T).T)
