"""Any study's table, as a CSV file or a workbook, with columns that the user names."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from app.reading import dates, tables, values, workbooks
from app.reading.files import read_bytes
from app.reading.problems import BadFileError, Problem
from models.arrays import Bools, Floats, Ints
from models.errors import InputError
from models.variables import Variable

MOST_LEVELS = 20
_MOSTLY = 0.9


class Study:
    """Reads columns as numbers, with NaN for a bad or missing cell until `complete` is called."""

    def __init__(self, path: Path, columns: Sequence[str], sheet: str | None = None) -> None:
        """Open a table that must have these columns, each in one role."""
        keys = [tables.column_name(column) for column in columns]
        if twice := [key for key, count in Counter(keys).items() if count > 1]:
            raise InputError(f"The column {twice[0]} is named twice; each has only one role.")
        content, name = read_bytes(path), str(path)
        if path.suffix.lower() == ".xlsx":
            title = tables.column_name(sheet or workbooks.sheet_with(content, name, keys[0]))
            self.table = workbooks.from_workbook(content, name, title, keys[0])
        else:
            self.table = tables.from_csv(content, name, keys[0])
        self.require(columns)
        if not self.table.rows:
            raise BadFileError.of(self.table.name, "has no rows of data")
        self._missing: list[tuple[int, str]] = []

    def require(self, columns: Sequence[str]) -> None:
        """Refuse a table that lacks some of these columns."""
        if absent := [c for c in columns if tables.column_name(c) not in self.table.columns]:
            problems = [Problem(self.table.name, None, c, "the column is missing") for c in absent]
            raise BadFileError(problems, f"Its columns are: {', '.join(self.table.columns)}.")

    @property
    def simulated(self) -> bool:
        """Tell whether a column named `simulated` marks any row."""
        for cell in set(self.table.columns.get("simulated", ())):
            with suppress(ValueError):
                if values.yes_no(cell):
                    return True
        return False

    def cells(self, column: str) -> Sequence[str]:
        """Give a column's text."""
        return self.table.columns[tables.column_name(column)]

    def fault(self, rows: Ints, column: str, cause: str) -> None:
        """Note one problem in the rows at some positions."""
        for row in rows:
            self.table.fault(row, tables.column_name(column), cause)

    def needed(self, rows: Ints, column: str) -> None:
        """Note that the rows at some positions lack a value."""
        self._missing += [(row, tables.column_name(column)) for row in rows.tolist()]

    def read(self, column: str, reader: Callable[[str], float], *, needed: bool = True) -> Floats:
        """Convert a column. Unless `needed`, its cells may be empty."""

        def cell(text: str) -> float:
            return np.nan if values.is_missing(text) else reader(text)

        found = np.array(self.table.read(tables.column_name(column), cell, np.nan), dtype=float)
        if needed:
            self.needed(np.flatnonzero(np.isnan(found)), column)
        return found

    def number(self, text: str) -> float:
        """Read a number with the table's decimal mark."""
        return values.number(text, self.table.decimal_mark if {".", ","} & set(text) else ".")

    def amount(self, text: str) -> float:
        """Read a number that cannot be negative."""
        if (found := self.number(text)) < 0:
            raise ValueError(f"{values.shown(text)} is negative")
        return found

    def days(self, columns: Sequence[str], order: dates.DateOrder | None) -> list[Floats]:
        """Read columns of dates, which may have empty cells, as day numbers."""
        cells = (cell for column in columns for cell in dict.fromkeys(self.cells(column)))
        order = order or dates.order_of(cells, self.table.name)

        def day(text: str) -> float:
            return dates.read_cell(text, order).toordinal()

        return [self.read(column, day, needed=False) for column in columns]

    def variables(self, columns: Sequence[str], categorical: Collection[str]) -> list[Variable]:
        """Read covariates. Those that are not named as categorical are judged by their cells."""
        forced = set(map(tables.column_name, categorical))
        if stray := forced - set(map(tables.column_name, columns)):
            raise InputError(
                f"--categorical names {min(stray)}, which is not among the covariates."
            )
        return [self.variable(c, categorical=tables.column_name(c) in forced) for c in columns]

    def variable(self, column: str, *, categorical: bool = False) -> Variable:
        """Read a column as numbers if it mostly holds three or more, and otherwise as levels.

        Capitals, spacing, a last full stop or how a number is written make no new level.
        """
        name = tables.column_name(column)
        counts = Counter(cell for cell in self.cells(column) if not values.is_missing(cell))
        numbers = {}
        for cell in counts:
            with suppress(ValueError):
                numbers[cell] = values.number(cell, "," if "," in cell else ".")
        distinct, numeric = len(set(numbers.values())), sum(counts[cell] for cell in numbers)
        mostly = numeric >= _MOSTLY * counts.total()
        if not categorical and (
            distinct > MOST_LEVELS or (mostly and (distinct > 2 or len(numbers) < len(counts)))
        ):
            return Variable(name, self.read(column, self._measurement))

        keys: dict[str, tuple[float, str]] = {}
        labels: dict[tuple[float, str], str] = {}
        for cell, _ in counts.most_common():
            number = self.number_or_none(cell)
            key = (np.inf, _level_key(cell)) if number is None else (number, "")
            keys[cell] = key
            labels.setdefault(key, cell if number is None else f"{number:.12g}")
        if len(labels) > MOST_LEVELS:
            cause = f"has {len(labels):,} levels, and a factor may have at most {MOST_LEVELS}"
            raise BadFileError([Problem(self.table.name, None, name, cause)])
        order = sorted(labels)
        coded = self.read(column, lambda cell: order.index(keys[cell]))
        return Variable(name, coded, tuple(labels[key] for key in order))

    def number_or_none(self, text: str) -> float | None:
        """Read a number, if the text is one."""
        with suppress(ValueError):
            return self.number(text)
        return None

    def complete(self, patient: Ints, *, drop: bool) -> Bools:
        """Raise every problem so far, or mark the rows of the patients with no missing value."""
        table, advice = self.table, ""
        if not drop:
            bad = {(problem.row, problem.column) for problem in table.problems}
            for row, column in self._missing:
                if (table.rows[row], column) not in bad:
                    table.fault(row, column, "the value is missing")
                    advice = "Fill in missing values, or give --drop-incomplete to leave out "
                    advice += "the patients who have any."
        self.raise_problems(advice)
        keep = ~np.isin(patient, patient[[row for row, _ in self._missing]])
        if not keep.any():
            raise BadFileError.of(table.name, "every patient lacks some value")
        return keep

    def raise_problems(self, advice: str = "") -> None:
        """Stop with the problems that have been noted, if there are any."""
        if self.table.problems:
            raise BadFileError(sorted(self.table.problems, key=lambda p: p.row or 0), advice)

    def _measurement(self, text: str) -> float:
        try:
            return self.number(text)
        except ValueError as error:
            raise ValueError(f"{error} (if this is a factor, name it in --categorical)") from None


def reading_notes(left_out: int, variables: Sequence[Variable]) -> list[str]:
    """Say how many patients were dropped, and name the levels that may be slips in typing."""
    notes = [f"Patients left out for a missing value: {left_out:,}."] if left_out else []
    for variable in variables:
        counts = Counter(variable.values.tolist())
        if lone := [
            values.shown(level) for i, level in enumerate(variable.levels) if counts[i] == 1
        ]:
            notes.append(
                f"In {variable.name}, only one row has the level {' or '.join(lone)}; "
                "check that it is no slip in typing."
            )
    return notes


def _level_key(cell: str) -> str:
    plain = unicodedata.normalize("NFKC", cell).casefold()
    return "".join(filter(str.isprintable, "".join(plain.split()))).removesuffix(".")
