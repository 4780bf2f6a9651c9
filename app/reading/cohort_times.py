"""The time columns of a cohort, given either as years since radiotherapy ended or as dates."""

from collections.abc import Callable

import numpy as np

from app.reading import dates, values
from app.reading.problems import BadFileError, Problem
from app.reading.tables import Table
from models.arrays import Floats, Ints
from models.cohort.clinical import DAYS_PER_YEAR

MAX_YEARS = 60
_DATE_COLUMNS = ("radiotherapy_end", "followup_date", "salvage_adt_date", "date")


class Clock:
    """Reads a cohort's times as years, with one day-month order for each table."""

    def __init__(self, patients: Table, order: dates.DateOrder | None) -> None:
        self._patients, self._order = patients, order
        self.start: Floats | None = None
        """Each man's last day of radiotherapy, once a date has needed it."""
        self._tomorrow = dates.latest_today()

    def years(
        self,
        table: Table,
        columns: tuple[str, str],
        man: Ints,
        special: Callable[[str], float | None] = lambda _: None,
    ) -> tuple[str, Floats]:
        """Read whichever of (years column, date column) the table has, and say which that was.

        `man` gives each row's position among the patients, and `special` may claim a cell first.
        A bad cell is NaN.
        """
        in_years, as_date = columns
        if in_years in table.columns:
            return in_years, _column(table, in_years, _years, special)
        if as_date not in table.columns:
            cause = f"the column is missing ({as_date} may stand in for it)"
            raise BadFileError([Problem(table.name, None, in_years, cause)])
        if self.start is None:
            if "radiotherapy_end" not in self._patients.columns:
                cause = f"the column is missing, and the dates in {as_date} count from it"
                raise BadFileError([Problem(self._patients.name, None, "radiotherapy_end", cause)])
            self.start = self._days(self._patients, "radiotherapy_end", lambda _: None)
        days = self._days(table, as_date, special)
        return as_date, np.where(np.isinf(days), days, (days - self.start[man]) / DAYS_PER_YEAR)

    def _days(self, table: Table, column: str, special: Callable[[str], float | None]) -> Floats:
        order = self._order or _order_of(table)

        def day(text: str) -> float:
            found = dates.read_cell(text, order)
            if found > self._tomorrow:
                raise ValueError(f"{values.shown(text)} is in the future")
            return found.toordinal()

        return _column(table, column, day, special)


def _column(
    table: Table,
    column: str,
    reader: Callable[[str], float],
    special: Callable[[str], float | None],
) -> Floats:
    def cell(text: str) -> float:
        claimed = special(text)
        return reader(text) if claimed is None else claimed

    return np.array(table.read(column, cell, np.nan), dtype=float)


def _years(text: str) -> float:
    # Nobody is followed for a thousand years, so the mark in 1,234 can only be a decimal one.
    years = values.number(text, "," if "," in text else ".")
    if abs(years) > MAX_YEARS:
        raise ValueError(f"{values.shown(text)} is over {MAX_YEARS} years; is it days or months?")
    return years


def _order_of(table: Table) -> dates.DateOrder | None:
    cells = (cell for name in _DATE_COLUMNS for cell in dict.fromkeys(table.columns.get(name, ())))
    return dates.order_of(cells, table.name)
