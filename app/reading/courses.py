"""A table with one row for each patient and cycle, with exposures or with doses and dates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.reading import values
from app.reading.dates import DateOrder
from app.reading.study import Study, reading_notes
from models.arrays import Floats, Ints
from models.dose_delay.courses import Courses, DelayAt, Delivery
from models.errors import InputError

_TIMES_THE_PLAN = 4


@dataclass(frozen=True)
class Plan:
    """How to derive exposures. `dose` and `days` are a column, a number, or one for each cycle."""

    dose: str
    days: str
    start: str
    end: str
    """May be empty where delays are at the start."""
    delay_at: DelayAt
    tolerance: float
    allowed_days: float
    date_order: DateOrder | None

    @property
    def dates(self) -> list[str]:
        """List the columns of dates."""
        return [self.start, self.end] if self.end else [self.start]


@dataclass(frozen=True)
class CourseColumns:
    """Which column has which role. `delay` is a column, or the plan that both exposures follow."""

    patient: str
    cycle: str
    dose: str
    delay: str | Plan
    outcome: str
    confounders: Sequence[str]
    categorical: Sequence[str] = ()

    def names(self) -> list[str]:
        """List the columns."""
        delay = [self.delay] if isinstance(self.delay, str) else self.delay.dates
        return [self.patient, self.cycle, self.dose, *delay, self.outcome, *self.confounders]


@dataclass(frozen=True)
class CoursesRead:
    """The courses, each patient's id, and the doses and durations if the table had them."""

    courses: Courses
    ids: list[str]
    delivery: Delivery | None
    notes: list[str]


def read_courses(study: Study, columns: CourseColumns, *, drop: bool) -> CoursesRead:
    """Read the courses in any order of rows, or raise every problem in the table."""
    ids, patient, cycle = _keys(study, columns)
    order = np.lexsort((cycle, patient))
    first = np.searchsorted(patient[order], patient[order])
    _check_cycles(study, columns.cycle, order, cycle[order] - cycle.min(), first, int(cycle.min()))
    last = order[np.flatnonzero(np.diff(patient[order], append=-1))]

    outcome = _outcome(study, columns.outcome, patient, last)
    confounders = study.variables(columns.confounders, columns.categorical)
    plan = columns.delay
    if isinstance(plan, Plan):
        given = study.read(columns.dose, study.amount)
        parts = [given, _planned(study, plan.dose, cycle - cycle.min(), "--planned-dose")]
        planned_days = _planned(study, plan.days, cycle - cycle.min(), "--planned-days")
        parts += [_durations(study, plan, order, last, planned_days), planned_days]
    else:
        parts = [study.read(columns.dose, _dose_exposure), study.read(plan, values.yes_no)]
    rows = order[study.complete(patient, drop=drop)[order]]

    delivery = None
    if isinstance(plan, Plan):
        delivery = Delivery(*(part[rows] for part in parts))
        dose = delivery.dose_exposure(plan.tolerance)
        delay = delivery.delay_exposure(plan.allowed_days, plan.delay_at, cycle[rows] - cycle.min())
    else:
        dose, delay = (part[rows].astype(int) for part in parts)
    kept, position = np.unique(patient[rows], return_inverse=True)
    courses = Courses(
        patient=position,
        cycle=cycle[rows] - cycle.min(),
        dose=dose,
        delay=delay,
        confounders=tuple(variable.take(rows) for variable in confounders),
        outcome=outcome[kept],
        first_cycle=int(cycle.min()),
    )
    notes = reading_notes(len(ids) - len(kept), courses.confounders)
    if delivery:
        notes += _far_from_plan(study, delivery, rows)
    return CoursesRead(courses, [ids[i] for i in kept], delivery, notes)


def _far_from_plan(study: Study, delivery: Delivery, rows: Ints) -> list[str]:
    """Name the rows that a wrong unit or year may have made into an extra dose, cut or delay."""
    shares = {"dose": delivery.standardised_dose, "length": delivery.days / delivery.planned_days}
    notes = []
    for name, share in shares.items():
        far = rows[(share > _TIMES_THE_PLAN) | ((share > 0) & (share < 1 / _TIMES_THE_PLAN))]
        if len(far):
            notes.append(
                f"Cycles whose {name} is over {_TIMES_THE_PLAN} times the plan, or as far under "
                f"it: {len(far):,}, first in row {study.table.rows[far.min()]}. Check the units "
                "and dates."
            )
    return notes


def _keys(study: Study, columns: CourseColumns) -> tuple[list[str], Ints, Ints]:
    def cycle_number(text: str) -> float:
        if not (number := study.amount(text)).is_integer() or number > 10_000:
            raise ValueError(f"{values.shown(text)} is not a cycle's number")
        return number

    cells = study.cells(columns.patient)
    position = {name: index for index, name in enumerate(dict.fromkeys(cells))}
    cycle = study.read(columns.cycle, cycle_number, needed=False)
    for column in (columns.patient, columns.cycle):
        empty = np.flatnonzero([values.is_missing(cell) for cell in study.cells(column)])
        study.fault(empty, column, "the value is missing, and every row needs one")
    study.raise_problems()
    return list(position), np.array([position[cell] for cell in cells]), cycle.astype(int)


def _check_cycles(
    study: Study, column: str, order: Ints, cycle: Ints, first: Ints, lowest: int
) -> None:
    step = np.where(first == np.arange(len(order)), cycle + 1, np.diff(cycle, prepend=0))
    study.fault(order[step == 0], column, "this patient already has a row for this cycle")
    cause = f"this patient has no row for the cycle before; cycles run on from {lowest}"
    study.fault(order[step > 1], column, cause)
    study.raise_problems()


def _outcome(study: Study, column: str, patient: Ints, last: Ints) -> Floats:
    """Give each patient's outcome, which may stand in one of the rows or in all."""
    by_row, outcome = study.read(column, values.yes_no, needed=False), np.full(len(last), np.nan)
    np.fmax.at(outcome, patient, by_row)
    cause = "this patient's outcome is 0 here and 1 in another row"
    study.fault(np.flatnonzero(by_row < outcome[patient]), column, cause)
    study.needed(last[np.isnan(outcome)], column)
    return outcome


def _dose_exposure(text: str) -> float:
    if text.replace("\u2212", "-") in ("-1", "-1.0", "-1,0"):
        return -1
    try:
        return values.yes_no(text)
    except ValueError:
        raise ValueError(
            f"{values.shown(text)} is not 1 (cut), 0 (as planned) or -1 (extra); "
            "if these are doses, give --planned-dose"
        ) from None


def _planned(study: Study, source: str, cycle: Ints, option: str) -> Floats:
    try:
        by_cycle = np.array([values.number(part) for part in source.split(",")])
    except ValueError:
        study.require([source])
        planned = study.read(source, study.amount)
        study.fault(np.flatnonzero(planned == 0), source, "what was planned must be above 0")
        return planned
    if len(by_cycle) not in (1, cycle.max() + 1) or by_cycle.min() <= 0:
        raise InputError(
            f"{option} takes a column, a number above 0, or one for each of the "
            f"{cycle.max() + 1} cycles."
        )
    return by_cycle[np.minimum(cycle, len(by_cycle) - 1)]


def _durations(study: Study, plan: Plan, order: Ints, last: Ints, planned: Floats) -> Floats:
    """Run each cycle to the start of the next, and the last to its end date or else as planned."""
    start, *ends = study.days(plan.dates, plan.date_order)
    study.needed(np.flatnonzero(np.isnan(start)), plan.start)
    days = np.empty(len(start))
    days[order] = np.diff(start[order], append=np.nan)
    days[last] = planned[last]
    for end in ends:
        study.needed(last[np.isnan(end[last])], plan.end)
        days[last] = (end - start)[last]
    cause = "the cycle must start before the next one does, or before the end of treatment"
    study.fault(np.flatnonzero(days <= 0), plan.start, cause)
    return days
