"""The regressions that carry each regime's expected outcome back from test to test."""

import numpy as np

from models.arrays import Bools, Floats, Ints
from models.regimes.outcome import Outcome
from models.weights.bases import knots_of, ramps

_LOOK_AHEAD_YEARS = (1, 2.5, 5)
_ROWS_AT_ONCE = 2048


class Regression:
    """Ridge regression of every regime's next value on one period's rows, one for each man."""

    def __init__(self, columns: Floats, man: Ints, rows: Ints, known: Bools, value: Floats) -> None:
        rows = rows[(np.diff(man[rows], append=-1) != 0) & known[rows]]
        x, self.shape = columns[rows], value.shape[1:]
        inverse = np.linalg.inv(x.T.astype(float) @ x + np.eye(x.shape[1])).astype(np.float32)
        self.columns, self.man = columns, man
        # One more row, with no pull, stands for the men who are not in the fit.
        self.place = np.full(len(value), len(rows))
        self.place[man[rows]] = np.arange(len(rows))
        self.x = np.pad(x, ((0, 1), (0, 0)))
        self.y = value[np.append(man[rows], 0)].reshape(len(self.x), -1)
        pull = self.x @ inverse
        self.coefficients = pull.T @ self.y
        self.pull = pull / (1 - np.vecdot(pull, self.x))[:, None]

    def predict(self, rows: Ints) -> Floats:
        """Give what the fit would have said without the man himself."""
        x, own = self.columns[rows], self.place[self.man[rows]]
        sway = np.vecdot(x, self.pull[own])[:, None]
        fitted = (x + sway * self.x[own]) @ self.coefficients
        fitted -= sway * self.y[own]
        return np.asarray(fitted.reshape(len(rows), *self.shape))


def describe(outcome: Outcome) -> Floats:
    """Describe each row for the backward regressions: his PSA course, and its untreated risk."""
    course, visits = outcome.course, outcome.course.visits
    rows = np.arange(len(visits))
    level, _ = course.at(rows, visits.years)
    soon, slope = course.at(rows, visits.years + 2)
    blocks = np.array_split(rows, 1 + len(rows) // _ROWS_AT_ONCE)
    columns = [
        np.full(len(visits), 3.0),
        3 * np.concatenate([_untreated_risks(outcome, block) for block in blocks]),
        0.5 * ramps(level, course.start_knots),
        0.5 * ramps(soon, course.start_knots),
        0.5 * ramps(slope, knots_of(slope, 6)),
        0.3 * course.covariates[visits.man],
    ]
    return np.column_stack([column.astype(np.float32) for column in columns])


def _untreated_risks(outcome: Outcome, rows: Ints) -> Floats:
    course, never = outcome.course, np.full(len(rows), np.inf)
    years = course.visits.years[rows]
    return np.column_stack(
        [
            -np.expm1(-ahead * outcome.hazard(course.columns(rows, years + ahead / 2, never)))
            for ahead in _LOOK_AHEAD_YEARS
        ]
    )
