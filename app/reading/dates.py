"""Calendar dates as people write them. Day and month are never told apart by guessing."""

import re
from collections.abc import Iterable
from datetime import date, timedelta
from typing import Literal

from app.reading.problems import BadFileError
from app.reading.values import shown

DateOrder = Literal["dmy", "mdy"]
EARLIEST = date(1960, 1, 1)

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    name[:length]: number
    for number, name in enumerate(_MONTHS.split(), 1)
    for length in range(3, len(name) + 1)
}
_TIME = re.compile(r"[t\s,]+\d{1,2}:\d\d(:\d\d(\.\d+)?)?\s*([ap]m)?\s*(z|utc|[+-]\d\d:?\d\d)?$")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)|((?:19|20)\d\d)(\d\d)(\d\d)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)")
_EXCEL_DAY = re.compile(r"[2-5][0-9]{4}([.,][0-9]+)?")
_DAY = r"(?P<day>\d\d?)(st|nd|rd|th)?"
_NAMED = [
    re.compile(rf"{_DAY}[-/. ]*(?P<month>[a-z]+)[-/., ]*(?P<year>\d{{4}}|\d\d)"),
    re.compile(rf"(?P<month>[a-z]+)[-/. ]*{_DAY}[-/., ]+(?P<year>\d{{4}}|\d\d)"),
]


class AmbiguousDateError(ValueError):
    """A date reads differently day first and month first, and nothing says which is meant."""


def latest_today() -> date:
    """Give the latest day that can be today somewhere."""
    return date.today() + timedelta(days=1)


def orders_proved(texts: Iterable[str]) -> dict[DateOrder, str]:
    """Find which orders a set of dates must be in, with one date that proves each."""
    proof: dict[DateOrder, str] = {}
    for text in texts:
        if match := _YEAR_LAST.fullmatch(_plain(text)):
            first, second = int(match[1]), int(match[3])
            if min(first, second) <= 12 < max(first, second) <= 31:
                proof.setdefault("dmy" if first > 12 else "mdy", text)
    return proof


def order_of(cells: Iterable[str], file: str) -> DateOrder | None:
    """Give the order that a table's dates prove, if any. Both at once raise `BadFileError`."""
    proof = orders_proved(cells)
    if len(proof) > 1:
        cause = f"mixes dates with the day first ({proof['dmy']}) and month first ({proof['mdy']})"
        raise BadFileError.of(file, cause)
    return next(iter(proof), None)


def read_date(text: str, order: DateOrder | None = None) -> date:
    """Read a date, as written, whatever time or time zone follows it."""
    year, month, day = _parts(text, order)
    if year < 100:
        year += 2000 if 2000 + year <= latest_today().year else 1900
    try:
        found = date(year, month, day)
    except ValueError:
        reading = {"dmy": " with the day first", "mdy": " with the month first", None: ""}[order]
        raise ValueError(f"{shown(text)} is not a day in the calendar{reading}") from None
    if found < EARLIEST:
        raise ValueError(f"{shown(text)} is before {EARLIEST.year}; check the year")
    return found


def read_cell(text: str, order: DateOrder | None) -> date:
    """Read a date in a table, where a spreadsheet may have saved its day number instead."""
    if _EXCEL_DAY.fullmatch(text):
        return date(1899, 12, 30) + timedelta(days=int(text[:5]))
    try:
        return read_date(text, order)
    except AmbiguousDateError as error:
        raise ValueError(f"{error}; give --date-order dmy or mdy") from None


def _plain(text: str) -> str:
    return _TIME.sub("", " ".join(text[:100].lower().split()))


def _parts(text: str, order: DateOrder | None) -> tuple[int, int, int]:
    plain = _plain(text)
    if match := _YEAR_FIRST.fullmatch(plain):
        year, month, day = (int(part) for part in match.groups() if part)
        return year, month, day
    if match := _YEAR_LAST.fullmatch(plain):
        first, second, year = int(match[1]), int(match[3]), int(match[4])
        if order is None and first != second and max(first, second) <= 12:
            raise AmbiguousDateError(f"{shown(text)} could have the day or the month first")
        month_first = order == "mdy" or (order is None and second > 12)
        return (year, first, second) if month_first else (year, second, first)
    for pattern in _NAMED:
        if (match := pattern.fullmatch(plain)) and match["month"] in _MONTH_NUMBERS:
            return int(match["year"]), _MONTH_NUMBERS[match["month"]], int(match["day"])
    raise ValueError(f"{shown(text)} is not a date; write it as YYYY-MM-DD")
