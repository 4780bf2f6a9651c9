"""A cohort as one row for each chance to start salvage ADT."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from models.arrays import Bools, Floats, Ints
from models.cohort.clinical import log_psa
from models.cohort.records import Cohort, Patients

LONGEST_GAP_YEARS = 2.0
_TESTS_IN_SLOPE = 4
_SHORTEST_SLOPE_YEARS = 0.25


@dataclass(frozen=True)
class Visits:
    """Each man's untreated follow-up, cut at his tests, sorted by man and then time.

    A row runs from `years` to `stop`: his next test, the start of ADT or the end of follow-up.
    His first row starts at time 0, before any test, and carries his baseline PSA as its level.
    Every feature uses only what was known at `years`. Levels are log(PSA + 0.1).
    """

    patients: Patients
    """The cohort's men, with follow-up ended where a gap between tests grew too long."""
    man: Ints
    years: Floats
    stop: Floats
    level: Floats
    change: Floats
    """Since the previous test; 0 at the first."""
    slope: Floats
    """Each year, over the last four tests."""
    rising: Bools
    highest_rising: Floats
    """The highest earlier test that was rising, and so was left untreated; or minus infinity."""

    def __len__(self) -> int:
        return len(self.man)

    @cached_property
    def first(self) -> Bools:
        """Mark each man's row before any test."""
        return np.asarray(np.diff(self.man, prepend=-1) != 0)

    @cached_property
    def last(self) -> Bools:
        """Mark each man's last row."""
        return np.roll(self.first, -1)

    @cached_property
    def wait(self) -> Floats:
        """Give the time from each row's start to salvage ADT; infinite for never."""
        return self.patients.salvage_adt_start[self.man] - self.years

    @cached_property
    def starts(self) -> Bools:
        """Mark the rows that end with the start of salvage ADT."""
        return self.last & np.isfinite(self.wait)

    def row_at(self, years: Floats) -> Ints:
        """Find each man's latest row at each of some sorted times, shape (men, times)."""
        begun = np.zeros((len(self.patients), len(years) + 1), dtype=int)
        np.add.at(begun, (self.man, np.searchsorted(years, self.years)), 1)
        return np.asarray(np.flatnonzero(self.first)[:, None] + begun.cumsum(axis=1)[:, :-1] - 1)


def visits_of(cohort: Cohort, longest_gap: float = LONGEST_GAP_YEARS) -> Visits:
    """Lay out a cohort whose men are all complete.

    An untreated man is censored when `longest_gap` years have passed since his last test, which
    needs no knowledge of the future. Pass infinity to keep everybody's follow-up.
    """
    men, tests = cohort.patients, cohort.tests
    tests = tests.where(
        (tests.years < men.followup[tests.man]) & (tests.years <= men.salvage_adt_start[tests.man])
    )
    at = np.searchsorted(tests.man, np.arange(len(men)))
    man = np.insert(tests.man, at, np.arange(len(men)))
    years = np.insert(tests.years, at, 0)
    level = log_psa(np.insert(tests.psa, at, men.baseline_psa))
    measured = ~np.insert(tests.below_limit, at, True)

    last = np.diff(man, append=-1) != 0
    stop = np.where(last, np.minimum(men.followup, men.salvage_adt_start)[man], np.roll(years, -1))
    lost, gap = np.full(len(men), np.inf), stop - years > longest_gap
    np.minimum.at(lost, man[gap], years[gap] + longest_gap)

    row = np.arange(len(man))
    first_row = at + np.arange(len(men))
    first_test = np.minimum(first_row[man] + 1, row)
    change = level - level[np.maximum(row - 1, first_test)]
    back = np.maximum(row - _TESTS_IN_SLOPE + 1, first_test)
    slope = (level - level[back]) / np.maximum(years - years[back], _SHORTEST_SLOPE_YEARS)
    rising = measured & (change > 0)
    highest = np.full(len(man), -np.inf)
    now = first_row[~last[first_row]]
    while len(now):
        highest[now + 1] = np.where(rising[now], np.maximum(highest[now], level[now]), highest[now])
        now = now[~last[now + 1]] + 1

    kept = years < lost[man]
    columns = (man, years, np.minimum(stop, lost[man]), level, change, slope, rising, highest)
    return Visits(_censored(men, lost), *(column[kept] for column in columns))  # type: ignore[arg-type]


def _censored(men: Patients, lost: Floats) -> Patients:
    kept = np.isinf(lost)
    return replace(
        men,
        followup=np.minimum(men.followup, lost),
        recurred=men.recurred & kept,
        salvage_adt_start=np.where(kept, men.salvage_adt_start, np.inf),
        died=None if men.died is None else np.where(kept, men.died, 0),
    )
