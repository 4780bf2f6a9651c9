"""Reading a cohort for a command, which says what was set aside on the way."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from app.cli.cohort_account import account, say_set_aside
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
    allow_incomplete: bool,
) -> "CohortRead":
    """Read a cohort and report what was set aside. Missing values stop it unless allowed."""
    from app.reading.cohort import read_cohort
    from app.reading.problems import BadFileError

    read = read_cohort(path, population=population, date_order=date_order)
    if read.missing and not allow_incomplete:
        raise BadFileError(read.missing, "Fill these in, or give --drop-incomplete.")
    say_set_aside(read)
    return read


def complete_men(read: "CohortRead", path: Path) -> "tuple[Cohort, dict[str, Any]]":
    """Keep the men who have every value, and give the cohort's account for a JSON document."""
    men = read.cohort.where(read.cohort.patients.complete)
    if not len(men):
        raise InputError(f"{path}: every man has a missing value.")
    if dropped := len(read.cohort) - len(men):
        say(f"Left out {dropped} {'man' if dropped == 1 else 'men'} with a missing value")
    return men, account(read) | {"dropped_incomplete": dropped}


def complete_cohort(
    path: Path,
    population: "Population | None",
    date_order: "DateOrder | None",
    drop_incomplete: bool,
) -> "tuple[Cohort, dict[str, Any]]":
    """Read a cohort for a command that needs every man's covariates, as `complete_men` gives it."""
    return complete_men(checked_cohort(path, population, date_order, drop_incomplete), path)
