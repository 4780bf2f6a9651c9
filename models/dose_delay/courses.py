"""Courses of treatment, with one row for each patient and cycle."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

import numpy as np

from models.arrays import Floats, Ints
from models.variables import Variable
from models.weights.cumulative import cumulative_sum

DOSE_NAMES = {-1: "extra dose", 0: "planned dose", 1: "dose cut"}
DELAY_NAMES = {0: "on time", 1: "delayed"}
DelayAt = Literal["start", "end"]
_ENOUGH_FOR_STEPS, _ENOUGH_IN_A_STEP = 500, 30


@dataclass(frozen=True)
class Delivery:
    """What was given in each row and how many days it took, beside what was planned."""

    dose: Floats
    planned_dose: Floats
    days: Floats
    planned_days: Floats

    def dose_exposure(self, tolerance: float) -> Ints:
        """Give 1 for a dose short by more than a share of the plan, -1 for one as far over it."""
        short = 1 - self.dose / self.planned_dose
        return np.asarray(np.sign(short) * (np.abs(short) > tolerance + 1e-9), dtype=int)

    def delay_exposure(self, allowed_days: float, at: DelayAt, cycle: Ints) -> Ints:
        """Give 1 for a cycle that ended, or else that started, more than so many days late."""
        overran = (self.days - self.planned_days > allowed_days).astype(int)
        return overran if at == "end" else np.roll(overran, 1) * (cycle > 0)

    @property
    def standardised_dose(self) -> Floats:
        """Give the dose as a share of the plan."""
        return self.dose / self.planned_dose

    @property
    def intensity(self) -> Floats:
        """Give the received dose intensity: standardised dose over standardised time."""
        return self.standardised_dose / (self.days / self.planned_days)

    def totals(self, patient: Ints) -> Self:
        """Add up each patient's cycles."""
        parts = (self.dose, self.planned_dose, self.days, self.planned_days)
        return type(self)(*(np.bincount(patient, part).astype(float) for part in parts))


@dataclass(frozen=True)
class Courses:
    """Rows sorted by patient and cycle. Both count from 0, and no cycle is skipped.

    A row's confounders are what was known when its dose and delay were decided.
    """

    patient: Ints
    cycle: Ints
    dose: Ints
    delay: Ints
    confounders: tuple[Variable, ...]
    outcome: Floats
    """0 or 1 for each patient."""
    first_cycle: int = 1
    """The number by which users know the first cycle."""

    @cached_property
    def rows_by_cycle(self) -> list[Ints]:
        """Give the rows of each cycle. A row's previous cycle is the row before it."""
        return [np.flatnonzero(self.cycle == k) for k in range(self.cycle.max() + 1)]

    @property
    def last_rows(self) -> Ints:
        """Give each patient's last row."""
        return np.flatnonzero(np.diff(self.patient, append=-1))

    @cached_property
    def marks(self) -> dict[str, Floats]:
        """Give a 0/1 column for each way of departing from the plan."""
        marks = {"dose cut": self.dose == 1, "extra dose": self.dose == -1, "delay": self.delay}
        return {name: mark.astype(float) for name, mark in marks.items() if mark.any()}

    @cached_property
    def measures(self) -> dict[str, Floats]:
        """Give the confounders as columns of numbers."""
        return {name: x for variable in self.confounders for name, x in variable.columns().items()}

    def past_exposure(self, cycle: int) -> Floats:
        """Sum up earlier exposure for a cycle's rows: a constant, the last cycle, and the rest."""
        rows = self.rows_by_cycle[cycle]
        return np.column_stack([np.ones(len(rows)), *_past(*self._exposure_sums, rows, cycle)])

    def known_confounders(self, cycle: int) -> Floats:
        """Sum up the confounders for a cycle's rows: this cycle, the last one, and the rest.

        Protocols act at thresholds, so in a large cycle each grade or third has its own step.
        """
        rows, (values, sums) = self.rows_by_cycle[cycle], self._confounder_sums
        graded = [v for v in self.confounders if not v.levels and len(rows) >= _ENOUGH_FOR_STEPS]
        marks = [mark for variable in graded for mark in variable.take(rows).groups().values()]
        steps = [mark for mark in marks if mark.sum() >= _ENOUGH_IN_A_STEP]
        return np.column_stack([values[rows], *steps, *_past(values, sums, rows, cycle)])

    @cached_property
    def _exposure_sums(self) -> tuple[Floats, Floats]:
        values = np.column_stack(list(self.marks.values()))
        return values, cumulative_sum(values, self.patient)

    @cached_property
    def _confounder_sums(self) -> tuple[Floats, Floats]:
        values = np.column_stack([(x - x.mean()) / x.std() for x in self.measures.values()])
        return values, cumulative_sum(values, self.patient)


def _past(values: Floats, sums: Floats, rows: Ints, cycle: int) -> list[Floats]:
    return [earlier[rows - lag] for lag, earlier in enumerate((values, sums)[:cycle], 1)]
