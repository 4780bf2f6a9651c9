"""The `patients` table of a cohort."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from app.reading import values
from app.reading.cohort_times import Clock
from app.reading.problems import BadFileError, Problem
from app.reading.tables import Table
from models.arrays import Bools, Floats
from models.cohort.clinical import eqd2
from models.cohort.records import Patients

_REQUIRED = ("baseline_psa", "t_stage", "recurrence")
EXCLUDING = ("prostatectomy", "brachytherapy", "spread")
_NEVER = {"", "never"}
_UNKNOWN_ADT = "the start of salvage ADT is not known (an empty cell means never)"
_ADT_AT_ONCE = (
    "salvage ADT cannot start on the day radiotherapy ended; leave the cell empty for never, "
    "and mark ADT given with radiotherapy in initial_adt"
)


@dataclass(frozen=True)
class PatientsRead:
    """The men, with the cells that a fit would need but that hold no value."""

    patients: Patients
    initial_adt: Bools
    simulated: bool
    adt_after_followup: int
    missing: list[tuple[int, Problem]]


def read_patients(table: Table, clock: Clock) -> PatientsRead:
    """Read the table, noting its problems in it. A missing column raises `BadFileError`."""
    _require_columns(table)
    _check_ids(table)
    cells, everyone = _Cells(table), np.arange(len(table.rows))
    column, followup = clock.years(table, ("followup_years", "followup_date"), everyone)
    _no_negative(table, column, followup)
    recurred = np.array(table.read("recurrence", values.yes_no, False))
    for index in np.flatnonzero(recurred & (followup == 0)):
        table.fault(index, column, "a recurrence must come after radiotherapy ended")

    column, adt = clock.years(table, ("salvage_adt_years", "salvage_adt_date"), everyone, _no_adt)
    _no_negative(table, column, adt)
    for index in np.flatnonzero(adt == 0):
        table.fault(index, column, _ADT_AT_ONCE)
    for row, day in enumerate(table.columns.get("salvage_adt_date", ())):
        if np.isinf(adt[row]) and _no_adt(day) is None:
            table.fault(row, column, "says never, but salvage_adt_date gives a day")
    cells.note_missing(column, adt, _UNKNOWN_ADT)
    too_late = np.isfinite(adt) & (adt >= followup)

    patients = Patients(
        patient_id=np.array(table.columns["patient_id"], dtype=np.str_),
        baseline_psa=cells.needed("baseline_psa", cells.baseline_psa),
        t_stage=cells.needed("t_stage", values.t_stage),
        gleason=_gleason(cells),
        followup=followup,
        recurred=recurred,
        salvage_adt_start=np.where(too_late, np.inf, adt),
        eqd2_gy=_dose(cells),
        age=cells.optional("age", cells.between(18, 110, "an age")),
        died=cells.optional("death", values.yes_no),
    )
    for column in EXCLUDING:
        for index in np.flatnonzero(cells.read(column, values.yes_no) == 1):
            table.fault(index, column, "the model is not for such men; leave this one out")
    has_initial_adt = any(table.columns.get("initial_adt", ()))
    initial_adt = table.read("initial_adt", values.yes_no, False) if has_initial_adt else False
    marked = cells.optional("simulated", values.yes_no)
    return PatientsRead(
        patients=patients,
        initial_adt=np.broadcast_to(initial_adt, len(patients)),
        simulated=marked is not None and bool((marked == 1).any()),
        adt_after_followup=int(too_late.sum()),
        missing=sorted(cells.missing, key=lambda entry: entry[0]),
    )


class _Cells:
    """Reads numeric columns in which a missing value is NaN."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.missing: list[tuple[int, Problem]] = []

    def read(self, column: str, reader: Callable[[str], float]) -> Floats:
        if column not in self.table.columns:
            return np.full(len(self.table.rows), np.nan)
        found = self.table.read(
            column, lambda t: np.nan if values.is_missing(t) else reader(t), np.nan
        )
        return np.array(found, dtype=float)

    def needed(self, column: str, reader: Callable[[str], float]) -> Floats:
        found = self.read(column, reader)
        self.note_missing(column, found)
        return found

    def optional(self, column: str, reader: Callable[[str], float]) -> Floats | None:
        found = self.read(column, reader)
        return None if np.isnan(found).all() else found

    def note_missing(self, column: str, found: Floats, cause: str = "the value is missing") -> None:
        for index in np.flatnonzero(np.isnan(found)).tolist():
            if values.is_missing(self.table.columns[column][index]):
                problem = Problem(self.table.name, self.table.rows[index], column, cause)
                self.missing.append((index, problem))

    def baseline_psa(self, text: str) -> float:
        value, below_limit = values.psa(text, self.table.decimal_mark)
        if below_limit or value == 0:
            raise ValueError(f"{values.shown(text)} is not a measured PSA above 0")
        return value

    def between(self, low: float, high: float, what: str) -> Callable[[str], float]:
        def reader(text: str) -> float:
            value = values.number(text, self.table.decimal_mark)
            if not low <= value <= high:
                raise ValueError(f"{values.shown(text)} is not {what} ({low} to {high})")
            return value

        return reader


def _require_columns(table: Table) -> None:
    absent = [column for column in _REQUIRED if column not in table.columns]
    if not {"gleason", "grade_group"} & table.columns.keys():
        absent.append("gleason")
    problems = [Problem(table.name, None, column, "the column is missing") for column in absent]
    if not table.rows:
        problems.append(Problem(table.name, None, None, "has no patients"))
    if problems:
        raise BadFileError(problems)


def _check_ids(table: Table) -> None:
    first_row: dict[str, int] = {}
    for index, patient in enumerate(table.columns["patient_id"]):
        earlier = first_row.setdefault(patient, table.rows[index])
        if not patient:
            table.fault(index, "patient_id", "the value is missing")
        elif len(patient) > 200:
            raise BadFileError(
                [Problem(table.name, table.rows[index], "patient_id", "is over 200 characters")]
            )
        elif earlier != table.rows[index]:
            table.fault(
                index, "patient_id", f"{values.shown(patient)} is repeated from row {earlier}"
            )


def _no_negative(table: Table, column: str, years: Floats) -> None:
    for index in np.flatnonzero(years < 0):
        table.fault(index, column, "the time is negative: it is before radiotherapy ended")


def _no_adt(text: str) -> float | None:
    return np.inf if text.lower() in _NEVER else np.nan if values.is_missing(text) else None


def _gleason(cells: _Cells) -> Floats:
    table = cells.table
    total, group = (
        cells.read("gleason", values.gleason),
        cells.read("grade_group", values.grade_group),
    )
    if 0 < np.nan_to_num(total).max() <= 5:
        cause = "no score is above 5; if these are grade groups, name the column grade_group"
        table.problems.append(Problem(table.name, None, "gleason", cause))
    for index in np.flatnonzero(~np.isnan(group)):
        if np.isnan(total[index]):
            total[index] = values.GLEASON_OF_GRADE_GROUP[int(group[index])]
        elif not values.grades_agree(int(total[index]), int(group[index])):
            table.fault(index, "grade_group", "does not agree with the Gleason score")
    cells.note_missing("gleason" if "gleason" in table.columns else "grade_group", total)
    return total


def _dose(cells: _Cells) -> Floats | None:
    dose = cells.optional("dose_gy", cells.between(10, 200, "a total dose in Gy"))
    if dose is None:
        return None
    cells.note_missing("dose_gy", dose)
    fractions = cells.read("fractions", cells.between(1, 100, "a number of fractions"))
    return np.array(
        [eqd2(d, None if np.isnan(n) else n) for d, n in zip(dose, fractions, strict=True)]
    )
