"""A cohort on disk: a folder with `patients.csv` and `psa.csv`, or a workbook with those sheets."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from app.reading import tables, values, workbooks
from app.reading.cohort_patients import EXCLUDING, PatientsRead, read_patients
from app.reading.cohort_times import Clock
from app.reading.dates import DateOrder
from app.reading.files import read_bytes
from app.reading.history.vocabulary import UNIT
from app.reading.problems import BadFileError, Problem
from app.reading.tables import Table
from models.arrays import Bools
from models.cohort.records import Cohort, Patients, Population, Tests

_KEY = "patient_id"
_BELOW = {"<", "<=", "≤"}
_COLUMNS = {
    "patients": (
        *(_KEY, "baseline_psa", "t_stage", "gleason", "grade_group", "dose_gy", "fractions", "age"),
        *("radiotherapy_end", "followup_years", "followup_date", "recurrence", "death"),
        *("salvage_adt_years", "salvage_adt_date", "initial_adt", "simulated", *EXCLUDING),
    ),
    "psa": (_KEY, "years", "date", "psa", "below_limit", "unit", "units"),
}


@dataclass(frozen=True)
class CohortRead:
    """A cohort, what was set aside on the way, and the values that a fit would miss."""

    cohort: Cohort
    set_aside: dict[str, int]
    missing: list[Problem]
    notes: list[str]


def read_cohort(
    path: Path, *, population: Population | None = None, date_order: DateOrder | None = None
) -> CohortRead:
    """Read a cohort, or raise `BadFileError` with every problem in it.

    `population` picks those men out of a cohort in which only some had ADT with radiotherapy.
    """
    patients_table, psa_table = _tables(path)
    clock = Clock(patients_table, date_order)
    try:
        men = read_patients(patients_table, clock)
        tests, set_aside = _read_tests(psa_table, clock, men.patients)
        chosen, keep = _choose(patients_table, men, population)
        stopped_by = []
    except BadFileError as error:
        stopped_by = error.problems
    problems = [p for t in (patients_table, psa_table) for p in sorted(t.problems, key=_by_row)]
    if stopped_by or problems:
        raise BadFileError(stopped_by + problems)

    set_aside["salvage_adt_after_followup"] = men.adt_after_followup
    set_aside["men_of_another_population"] = int((~keep).sum())
    notes = []
    fractions = patients_table.columns.get("fractions", [""])
    if men.patients.eqd2_gy is not None and any(map(values.is_missing, fractions)):
        notes.append("Doses with no number of fractions are taken to be in 2 Gy fractions.")
    for (name, known), table in zip(_COLUMNS.items(), (patients_table, psa_table), strict=True):
        if unused := [values.shown(column) for column in _unused(table, known)]:
            notes.append(f"These columns of {name} are not used: {', '.join(unused)}.")
    return CohortRead(
        cohort=Cohort(
            replace(men.patients, radiotherapy_end=clock.start), tests, men.simulated, chosen
        ).where(keep),
        set_aside=set_aside,
        missing=[problem for index, problem in men.missing if keep[index]],
        notes=notes,
    )


def _unused(table: Table, known: Sequence[str]) -> list[str]:
    return [c for c, cells in table.columns.items() if c not in known and _BELOW.isdisjoint(cells)]


def _by_row(problem: Problem) -> int:
    return problem.row or 0


def _tables(path: Path) -> list[Table]:
    if path.is_dir():
        files = {file.name.lower(): file for file in sorted(path.iterdir())}
        paths = {name: files.get(f"{name}.csv", path / f"{name}.csv") for name in _COLUMNS}
        return [
            tables.from_csv(read_bytes(file), str(file), _KEY, _COLUMNS[name])
            for name, file in paths.items()
        ]
    if path.suffix.lower() == ".xlsx" or not path.exists():
        content = read_bytes(path)
        return [workbooks.from_workbook(content, str(path), s, _KEY, _COLUMNS[s]) for s in _COLUMNS]
    cause = "a cohort is a folder with patients.csv and psa.csv, or an .xlsx workbook"
    raise BadFileError.of(path, cause)


def _read_tests(table: Table, clock: Clock, men: Patients) -> tuple[Tests, dict[str, int]]:
    if "psa" not in table.columns:
        raise BadFileError([Problem(table.name, None, "psa", "the column is missing")])
    position = {patient: index for index, patient in enumerate(men.patient_id.tolist())}

    def known(patient: str) -> int:
        if patient not in position:
            raise ValueError(f"{values.shown(patient)} is unknown: it is not among the patients")
        return position[patient]

    man = np.array(table.read(_KEY, known, 0), dtype=np.intp)
    _, years = clock.years(table, ("years", "date"), man)
    results = table.read("psa", lambda text: values.psa(text, table.decimal_mark), (np.nan, False))
    psa, below_limit = np.array(results, dtype=float).reshape(-1, 2).T

    for column in table.columns.keys() & {"unit", "units"}:
        table.read(column, _psa_unit, None)

    tests = Tests.tidy(man, years, psa, below_limit.astype(bool) | _marked_below(table))
    early = tests.years < 0
    treated = tests.years > men.salvage_adt_start[tests.man]
    late = (tests.years > men.followup[tests.man]) & ~treated
    return tests.where(~(early | treated | late)), {
        "psa_before_radiotherapy_end": int(early.sum()),
        "psa_after_salvage_adt": int(treated.sum()),
        "psa_after_followup": int(late.sum()),
        "psa_repeated_on_one_day": len(man) - len(tests),
    }


def _marked_below(table: Table) -> Bools:
    """Find the limits that are marked beside the result: by `below_limit`, or a cell of `<`."""
    marked = np.zeros(len(table.rows), dtype=bool)
    for column, cells in table.columns.items():
        if column == "below_limit":
            flags = table.read(column, lambda t: t in _BELOW or values.yes_no(t or "0"), False)
            marked |= np.array(flags, dtype=bool)
        elif not _BELOW.isdisjoint(cells):
            marked |= np.array([cell in _BELOW for cell in cells])
    return marked


def _psa_unit(text: str) -> None:
    if text and not re.fullmatch(UNIT, text.lower()):
        raise ValueError(f"{values.shown(text)} is not ng/mL or µg/L; convert the result")


def _choose(table: Table, men: PatientsRead, asked: Population | None) -> tuple[Population, Bools]:
    with_adt = men.initial_adt
    if asked is None and 0 < with_adt.sum() < len(with_adt):
        cause = (
            f"{with_adt.sum()} of {len(with_adt)} men had ADT with their radiotherapy, and are "
            "another population; give --population radiotherapy_alone or radiotherapy_with_adt"
        )
        raise BadFileError([Problem(table.name, None, "initial_adt", cause)])
    population = asked or ("radiotherapy_with_adt" if with_adt.all() else "radiotherapy_alone")
    keep = with_adt == (population == "radiotherapy_with_adt")
    if not keep.any():
        cause = f"no man belongs to the population {population}"
        raise BadFileError([Problem(table.name, None, "initial_adt", cause)])
    return population, keep
