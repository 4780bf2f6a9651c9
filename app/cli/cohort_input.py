"""Reading a cohort for a command that needs every man's covariates."""

from pathlib import Path
from typing import TYPE_CHECKING

from app.cli.cohort_account import say_set_aside
from app.cli.output import say
from models.errors import InputError

if TYPE_CHECKING:
    from app.reading.cohort import CohortRead
    from app.reading.dates import DateOrder
    from models.cohort.records import Cohort, Population


def checked_cohort(
    path: Path,
    population: "Population | None",
    date_order: "DateOrder | None",
    drop_incomplete: bool,
) -> "CohortRead":
    """Read a cohort and report what was set aside. Missing values need leave to be dropped."""
    from app.reading.cohort import read_cohort
    from app.reading.problems import BadFileError

    read = read_cohort(path, population=population, date_order=date_order)
    if read.missing and not drop_incomplete:
        raise BadFileError(read.missing, "Fill these in, or give --drop-incomplete.")
    say_set_aside(read)
    return read


def complete_cohort(
    path: Path,
    population: "Population | None",
    date_order: "DateOrder | None",
    drop_incomplete: bool,
) -> "Cohort":
    """Read a cohort as `checked_cohort` does, and keep the men who have every value."""
    read = checked_cohort(path, population, date_order, drop_incomplete)
    cohort = read.cohort.where(read.cohort.patients.complete)
    if not len(cohort):
        raise InputError(f"{path}: every man has a missing value.")
    if len(cohort) < len(read.cohort):
        say(f"Left out {len(read.cohort) - len(cohort)} men with a missing value")
    return cohort
