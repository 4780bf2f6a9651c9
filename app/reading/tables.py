"""Tables of text, from a CSV file or any other rows: the one reader behind every command."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, pairwise
from typing import SupportsIndex, TypeVar

from app.reading import split_numbers, values
from app.reading.files import decode
from app.reading.problems import BadFileError, Problem

HEADER_WITHIN_ROWS = 30
_WITH_DECIMALS = ("psa", "baseline_psa", "salvage_adt_years")
_TOO_MANY_CELLS = "has more cells than the header; is there a decimal comma in a CSV with commas?"
Row = tuple[int, list[str]]
T = TypeVar("T")


@dataclass
class Table:
    """Trimmed cells by column. Reading a column notes each bad cell in `problems`."""

    name: str
    rows: list[int]
    columns: dict[str, Sequence[str]]
    usual_decimal_mark: values.DecimalMark | None = "."
    problems: list[Problem] = field(default_factory=list)

    @cached_property
    def decimal_mark(self) -> values.DecimalMark | None:
        """Give the mark that the cells prove, which settles numbers such as 1,234."""
        cells = (c for c in set().union(*self.columns.values()) if "." in c or "," in c)
        proved = {values.decimal_mark_of(cell) for cell in cells} - {None}
        return proved.pop() if len(proved) == 1 else self.usual_decimal_mark

    def fault(self, index: SupportsIndex, column: str | None, cause: str) -> None:
        """Note a problem in the row at a position."""
        self.problems.append(Problem(self.name, self.rows[index], column, cause))

    def read(self, column: str, reader: Callable[[str], T], instead: T) -> list[T]:
        """Convert a column, with `instead` for each cell that the reader refuses."""
        cells, read, causes = self.columns[column], {}, {}
        for cell in dict.fromkeys(cells):
            try:
                read[cell] = reader(cell)
            except ValueError as error:
                read[cell], causes[cell] = instead, str(error) if cell else "the value is missing"
        if causes:
            for index, cell in enumerate(cells):
                if cell in causes:
                    self.fault(index, column, causes[cell])
        return list(map(read.__getitem__, cells))


def column_name(header: str) -> str:
    """Normalise a header, so that `Patient ID` is `patient_id` and `PSA (ng/mL)` is `psa`."""
    without_unit = re.sub(r"[(\[]\s*(ng/ml|[uµμ]g/l|years?|gy)\s*[)\]]", "", header.lower())
    return "_".join(re.findall(r"[^\W_]+", without_unit))


def from_csv(content: bytes, name: str, key: str, known: Sequence[str] = ()) -> Table:
    """Read a CSV file whose header is the first row that names the column `key`.

    A header with just the letters of a `known` column, such as `Follow-up (years)`, is that column.
    """
    text = decode(content, name)

    def header_width(delimiter: str) -> int:
        top = islice(_csv_rows(text, delimiter, name, strict=False), HEADER_WITHIN_ROWS)
        return max((len(cells) for _, cells in top if key in _names(cells, known)), default=0)

    delimiter = max(",;\t|", key=header_width)
    table = from_rows(
        name, _csv_rows(text, delimiter, name, strict=True), key, known, commas=delimiter == ","
    )
    table.usual_decimal_mark = "." if delimiter == "," else None
    return table


def _csv_rows(text: str, delimiter: str, name: str, *, strict: bool) -> Iterator[Row]:
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    start = 1
    try:
        for cells in reader:
            yield start, list(map(str.strip, cells))
            start = reader.line_num + 1
    except csv.Error as error:
        cause = f"cannot be read as CSV; check its quotation marks ({error})"
        raise BadFileError([Problem(name, start, None, cause)]) from error


def _names(header: list[str], known: Sequence[str]) -> list[str]:
    by_letters = {column.replace("_", ""): column for column in known}

    def find(text: str) -> str | None:
        return by_letters.get(re.sub(r"[\W_]", "", text.lower()))

    return [find(cell) or find(column_name(cell)) or column_name(cell) for cell in header]


def from_rows(
    name: str, rows: Iterator[Row], key: str, known: Sequence[str], *, commas: bool = False
) -> Table:
    """Find the header among numbered rows of cells, and make a table of the rest."""
    for header_row, header in islice(rows, HEADER_WITHIN_ROWS):  # noqa: B007
        names = _names(header, known)
        if key in names:
            break
    else:
        raise BadFileError.of(name, f"has no header row with a column named {key}")
    twice = [column for column, count in Counter(names).items() if column and count > 1]
    if twice:
        raise BadFileError([Problem(name, header_row, c, "appears twice") for c in twice])

    width = max(position for position, column in enumerate(names, 1) if column)
    # One flat list of cells: a list for each row would keep the garbage collector busy.
    table, flat, lengths = Table(name, [], {}), list[str](), []
    for number, cells in rows:
        if not any(cells) or cells == header:
            continue
        table.rows.append(number)
        lengths.append(len(cells))
        if len(cells) != width:
            if any(cells[width:]):
                table.fault(-1, None, _TOO_MANY_CELLS)
            cells = (cells + [""] * width)[:width]
        flat += cells
    columns = [flat[position::width] for position in range(width)]
    table.columns = {column: cells for column, cells in zip(names, columns, strict=False) if column}
    if commas and not table.problems:
        split = dict.fromkeys(split_numbers.in_long_rows(columns, lengths, len(header)))
        for (column, cells), (after, spare) in pairwise(zip(names, columns, strict=False)):
            if column in known and column in _WITH_DECIMALS and after not in known:
                split |= dict.fromkeys(split_numbers.spilling_into(spare, cells), column)
        for index, where in split.items():
            table.fault(index, where, split_numbers.CAUSE)
    return table
