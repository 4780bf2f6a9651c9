"""Tables, with dates down a column or across the top, turned into one plain line for each test."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from app.reading import values
from app.reading.history import vocabulary as words
from app.reading.history.line import MAY_BE_RANGE, UNCLEAR, Line, read_line
from app.reading.history.tokens import Token, tokens
from models.errors import InputError

_SPACES = "  "
_MISALIGNED = "This row does not line up with the headings above it."


@dataclass(frozen=True)
class Entry:
    """A line as it was written, and what it says. A row with dates across gives several."""

    number: int
    text: str
    line: Line
    part_of_layout: bool = False
    """A table's headings, or its row for another test."""


def entries(text: str) -> Iterator[Entry]:
    """Read each line that is not empty, under the last row of headings before it."""
    table: _Down | _Across | None = None
    for number, written in enumerate(text.splitlines(), 1):
        if not written.strip(' \t,;|"-=_:+\xa0'):
            continue
        if found := _headings(written):
            table = found
            yield Entry(number, written, Line(), part_of_layout=True)
        elif isinstance(table, _Down) and _starts_another(written):
            table = None
            yield Entry(number, written, Line(names_other=True))
        elif table and len(cells := _cells(written, table.delimiter)) > 1:
            yield from table.read(number, written, cells)
        else:
            line = read_line(written)
            if table and table.other_figures and line.results and not line.names_psa:
                line.doubt = _MISALIGNED
            yield Entry(number, written, line)


@dataclass
class _Down:
    """A table with a column of dates and a column of results."""

    delimiter: str
    headings: list[str]
    date: int
    value: int
    patients: set[str] = field(default_factory=set)

    @property
    def other_figures(self) -> bool:
        return len(self.headings) > 2

    def read(self, number: int, written: str, cells: list[str]) -> Iterator[Entry]:
        if not _lines_up(cells, len(self.headings), self.delimiter):
            line = read_line(written)
            plain = not any(read_line(heading).names_other for heading in self.headings)
            if self.delimiter != _SPACES or not plain:
                line.doubt = _MISALIGNED
            yield Entry(number, written, line)
            return
        cells = cells + [""] * (len(self.headings) - len(cells))
        labelled = read_line(self.headings[self.value]).names_psa
        name, sign, after = [], "", []
        for index, (heading, cell) in enumerate(zip(self.headings, cells, strict=False)):
            if index in (self.date, self.value) or not cell:
                continue
            parts = tokens(cell)
            if words.PATIENT_HEADING.search(heading):
                self._one_man(heading, cell)
            elif words.LIMIT_HEADING.search(heading):
                sign += _sign(cell)
            elif len(parts) == 1 and parts[0].kind in ("below", "above"):
                sign += cell
            elif _is_reference(heading):
                continue
            elif _speaks_of_a_limit(cell):
                after.append("undetectable")
            elif words.UNIT_HEADING.search(heading):
                after.append(cell)
            else:
                name += _test_name(heading, parts)
        result = [f"{sign} {cells[self.value]}", *after]
        line = read_line(" ; ".join([cells[self.date], *([] if labelled else name), *result]))
        if labelled and words.FREE.intersection(name):
            line.doubt = UNCLEAR
        if self.delimiter == "," and _may_be_split(cells, self.value):
            line.doubt = "A decimal comma may have split this result between two columns."
        line.names_psa |= labelled
        yield Entry(number, written, line)

    def _one_man(self, heading: str, cell: str) -> None:
        self.patients.add(f"{heading}\n{cell}")
        if sum(known.startswith(f"{heading}\n") for known in self.patients) > 1:
            raise InputError("This table holds more than one patient. Give one man's results.")


@dataclass
class _Across:
    """A table with a date above each column of results."""

    delimiter: str
    headings: list[str]
    dated: list[int]
    other_figures = True

    def read(self, number: int, written: str, cells: list[str]) -> Iterator[Entry]:
        whole = read_line(written)
        if whole.dates:
            yield Entry(number, written, whole)
            return
        # Copying a table often drops the empty corner above the names of its rows.
        shift = int(self.dated[0] == 0 and bool(cells[0]) and not read_line(cells[0]).has_figures)
        name = cells[0] if shift or self.dated[0] else ""
        said = read_line(name)
        if said.names_other and not said.names_psa:
            yield Entry(number, written, said, part_of_layout=True)
        elif not _lines_up(cells, len(self.headings) + shift, self.delimiter):
            whole.doubt = _MISALIGNED
            yield Entry(number, written, whole)
        else:
            beside = [cell for i, cell in enumerate(cells) if i - shift not in self.dated]
            units = [p.text for p in tokens(" ".join(beside[1:])) if p.kind == "other_unit"]
            range_end = name.lower() in words.RANGE_ENDS
            for index, (heading, cell) in enumerate(
                zip(self.headings, cells[shift:], strict=False)
            ):
                # A later column whose heading is not a plain date may still hold his latest result.
                stray = index > self.dated[0] and not _is_reference(heading)
                wanted = index in self.dated or (stray and read_line(cell).results)
                if wanted and not values.is_missing(cell):
                    plain_line = " ; ".join(filter(None, [heading, name, cell]))
                    line = read_line(" ".join([plain_line, *units]))
                    line.doubt = MAY_BE_RANGE if range_end else line.doubt
                    yield Entry(number, plain_line, line)


def _test_name(heading: str, parts: list[Token]) -> list[str]:
    """Give the words of a cell that says which test its row is for, without any code number."""
    name = [part.text for part in parts if part.kind not in ("number", "range", "date")]
    said = read_line(" ".join(name))
    names_a_test = len(name) == len(parts) and (said.names_psa or said.names_other)
    return name if names_a_test or words.NAME_HEADING.search(heading) else []


def _headings(written: str) -> _Down | _Across | None:
    delimiter = next((mark for mark in ("\t", ";", "|", ",", _SPACES) if mark in written), None)
    if delimiter is None or len(cells := _cells(written, delimiter)) < 2:
        return None
    cut = [tokens(cell) for cell in cells]
    kinds = [[part.kind for part in parts] for parts in cut]
    if any("number" in kind or "range" in kind for kind in kinds):
        return None
    if dated := [index for index, kind in enumerate(kinds) if kind in (["date"], ["month"])]:
        trailing = any(cut[index] for index in range(dated[0], len(cut)) if index not in dated)
        titled = dated[0] > 0 and words.NAME_HEADING.fullmatch(cells[0].lower())
        undetected = any(part.text in words.UNDETECTED for parts in cut for part in parts)
        is_header = not undetected and (len(dated) > 2 or (not trailing and (dated[1:] or titled)))
        return _Across(delimiter, cells, dated) if is_header else None
    return _columns(delimiter, [cell.lower() for cell in cells])


def _starts_another(written: str) -> bool:
    """Tell whether a line heads something other than PSA, and so ends a table."""
    line = read_line(written)
    headings = bool(words.DATE_HEADING.match(written.lower())) and not line.names_psa
    return not line.has_figures and (line.names_other or headings)


def _columns(delimiter: str, headings: list[str]) -> _Down | None:
    said = [read_line(heading) for heading in headings]
    dates = [
        index
        for index, heading in enumerate(headings)
        if words.DATE_HEADING.search(heading) and not words.NOT_TEST_DATE_HEADING.search(heading)
    ]
    dates = [i for i in dates if words.SAMPLE_DATE_HEADING.search(headings[i])] or dates
    usable = [
        index
        for index, heading in enumerate(headings)
        if not (words.DATE_HEADING.search(heading) or words.LIMIT_HEADING.search(heading))
        and not (said[index].names_other or _is_reference(heading))
        and not re.search("status|flag|unit|comment|note|baseline|previous|prior|%", heading)
    ]
    results = [i for i in usable if said[i].names_psa] or [
        i for i in usable if words.VALUE_HEADING.search(headings[i])
    ]
    if len(dates) != 1 or len(results) != 1 or any(line.dates for line in said):
        return None
    return _Down(delimiter, headings, dates[0], results[0])


def _cells(written: str, delimiter: str) -> list[str]:
    if delimiter == _SPACES:
        return re.split(r"\s{2,}", written.strip())
    if delimiter == "|":
        written = written.strip().removeprefix("|").removesuffix("|")
    row = next(csv.reader([written], delimiter=delimiter, skipinitialspace=True), [])
    return [cell.strip() for cell in row]


def _lines_up(cells: list[str], width: int, delimiter: str) -> bool:
    """Tell whether each cell is under its heading. Spaces cannot show an empty cell."""
    return len(cells) == width if delimiter == _SPACES else not any(cells[width:])


def _may_be_split(cells: list[str], value: int) -> bool:
    after = "".join(cells[value + 1 : value + 2])
    return cells[value].lstrip("< ").isdecimal() and after.isdecimal()


def _speaks_of_a_limit(cell: str) -> bool:
    parts = tokens(re.sub(r"</?[a-z]+>", " ", cell))
    return any(part.kind == "below" or part.text in words.UNDETECTED for part in parts)


def _sign(cell: str) -> str:
    try:
        return "<" if values.yes_no(cell) else ""
    except ValueError:
        return "<" if cell == "<" else "?"


def _is_reference(heading: str) -> bool:
    return any(part.text in words.REFERENCE for part in tokens(heading))
