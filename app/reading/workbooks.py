"""The sheets of an `.xlsx` workbook as text."""

import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from python_calamine import CalamineError, CalamineWorkbook

from app.reading.problems import BadFileError
from app.reading.tables import HEADER_WITHIN_ROWS, Table, column_name, from_rows


def from_workbook(
    content: bytes, name: str, sheet: str, key: str, known: Sequence[str] = ()
) -> Table:
    """Read one sheet of an `.xlsx` workbook, as `from_csv` reads a file."""
    with _opened(content, name) as workbook:
        titles = [title for title in workbook.sheet_names if column_name(title) == sheet]
        if not titles:
            found = ", ".join(workbook.sheet_names)
            raise BadFileError.of(name, f"has no sheet named {sheet} (it has: {found})")
        grid = workbook.get_sheet_by_name(titles[0], load_merged_cells=False).to_python(
            skip_empty_area=False
        )
    rows = ((number, [_cell_text(cell) for cell in row]) for number, row in enumerate(grid, 1))
    return from_rows(f"{name}, sheet {sheet}", rows, key, known)


def workbook_rows(content: bytes, name: str) -> list[list[str]]:
    """Give the rows of every sheet of an `.xlsx` workbook as text, with no header expected."""
    with _opened(content, name) as workbook:
        sheets = [
            workbook.get_sheet_by_name(title, load_merged_cells=False).to_python()
            for title in workbook.sheet_names
        ]
    return [[_cell_text(cell) for cell in row] for grid in sheets for row in grid]


def sheet_with(content: bytes, name: str, key: str) -> str:
    """Name the one sheet of an `.xlsx` workbook that has a column named `key`."""
    with _opened(content, name) as workbook:
        titles = workbook.sheet_names
        if len(titles) > 1:
            sheets = (workbook.get_sheet_by_name(title) for title in titles)
            titles = [
                sheet.name
                for sheet in sheets
                for top in [sheet.to_python(nrows=HEADER_WITHIN_ROWS)]
                if any(column_name(str(cell)) == key for row in top for cell in row)
            ]
    if len(titles) != 1:
        advice = f" ({', '.join(titles)}); choose one with --sheet" if titles else ""
        raise BadFileError.of(name, f"has {len(titles)} sheets with a column named {key}{advice}")
    return titles[0]


@contextmanager
def _opened(content: bytes, name: str) -> Iterator[CalamineWorkbook]:
    try:
        yield CalamineWorkbook.from_filelike(io.BytesIO(content))
    except CalamineError as error:
        raise BadFileError.of(name, f"cannot be read as an .xlsx workbook ({error})") from error


def _cell_text(cell: object) -> str:
    if not isinstance(cell, float):
        return unicodedata.normalize("NFC", str(cell)).strip()
    # A trailing zero keeps a true 1.234 from looking like a thousand and more.
    return str(int(cell)) if cell.is_integer() else re.sub(r"\.\d{3}$", r"\g<0>0", repr(cell))
