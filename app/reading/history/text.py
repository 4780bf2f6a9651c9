"""Pasted text as PSA results, with every line that was not read and why."""

import datetime
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import dropwhile, islice, pairwise

from app.reading import dates, values
from app.reading.history import vocabulary as words
from app.reading.history.layout import Entry, entries
from app.reading.history.line import NOT_PSA, UNCLEAR, Line
from app.reading.history.tokens import Token
from models.errors import InputError

MAX_CHARACTERS = 100_000
MAX_LINES = 2000
MAX_LINE_CHARACTERS = 5000
_MID_MONTH = 15
_REPORT_DATE = "This is not the day on which the blood was taken."


@dataclass(frozen=True, order=True)
class Result:
    """One PSA. `month_only` says that its day was not given."""

    date: datetime.date
    value: float
    below_limit: bool
    month_only: bool = field(default=False, compare=False)


@dataclass(frozen=True)
class Unread:
    """A line that gave no result. `date` is the day that it names, if that is certain."""

    line: int
    text: str
    reason: str
    may_be_psa: bool = False
    date: datetime.date | None = None

    def may_be_latest(self, latest: datetime.date | None) -> bool:
        """Tell whether it may hold a PSA from the day of the latest known one, or since."""
        return self.may_be_psa and (self.date is None or latest is None or self.date >= latest)


@dataclass(frozen=True)
class Reading:
    """Results, oldest first and each once; lines not read; and headings, which need no reading."""

    results: list[Result]
    skipped: list[Unread]
    ignored: list[Unread]

    @property
    def assumed(self) -> list[str]:
        """Say which days were supplied for results that gave only a month."""
        months = [f"{result.date:%B %Y}" for result in self.results if result.month_only]
        message = f"No day was given for {', '.join(months)}, so the 15th was used"
        early = any(r.month_only and r.date.day < _MID_MONTH for r in self.results)
        return [message + (" (or today, for this month)." if early else ".")] if months else []


class DateOrderError(InputError):
    """Day and month cannot be told apart. `example` is a date that could be either."""

    def __init__(self, example: str) -> None:
        self.example = example
        super().__init__(f"{example} could have the day or the month first.")


def read_history(text: str, order: dates.DateOrder | None = None) -> Reading:
    """Read a history, or raise `InputError` if nothing in it can be trusted."""
    lines = text.splitlines()
    if len(text) > MAX_CHARACTERS or len(lines) > MAX_LINES:
        raise InputError(
            f"This is longer than the limit of {MAX_LINES:,} lines or {MAX_CHARACTERS:,} "
            "characters. Give only the PSA results."
        )
    if any(len(line) > MAX_LINE_CHARACTERS for line in lines):
        raise InputError(f"A line is longer than the limit of {MAX_LINE_CHARACTERS:,} characters.")
    found = list(islice(_under_headings(entries(text)), MAX_LINES + 1))
    if len(found) > MAX_LINES:
        raise InputError(f"This table has more than the limit of {MAX_LINES:,} results.")
    found = _paired(found)
    proved = dates.orders_proved(day.text for entry in found for day in entry.line.dates)
    order = order or (next(iter(proved)) if len(proved) == 1 else None)
    marks = {values.decimal_mark_of(r.text) for entry in found for r in entry.line.results}
    mark: values.DecimalMark | None = None if "," in marks else "."

    results: list[Result] = []
    skipped, ignored = list[Unread](), list[Unread]()
    for entry in found:
        line, written = entry.line, " ".join(entry.text.split())
        if entry.part_of_layout or not (line.has_figures or results or skipped):
            reason = NOT_PSA if line.names_other else "This is a heading."
            ignored.append(Unread(entry.number, written, reason))
            continue
        try:
            results += _results(line, order, mark)
        except ValueError as error:
            reason = str(error).removesuffix(".") + "."
            day = _named_day(line, order)
            skipped.append(Unread(entry.number, written, reason, line.may_be_psa, day))
    return Reading(sorted(set(results)), skipped, ignored)


def _under_headings(found: Iterator[Entry]) -> Iterator[Entry]:
    """Doubt a bare number that comes after the name of another test."""
    other = None
    for entry in found:
        line = entry.line
        if not line.has_figures and (line.names_psa or line.names_other):
            other = entry.text.strip() if line.names_other and not entry.part_of_layout else None
        elif other and line.results and not line.names_psa:
            line.doubt = line.doubt or f"This comes under the heading {values.shown(other)}."
        yield entry


def _paired(found: list[Entry]) -> list[Entry]:
    """Join dates to results on other lines, but only if the two take strict turns throughout."""
    if any(e.part_of_layout or (e.line.dates and e.line.results) for e in found):
        return found
    joined: list[Entry | None] = list(found)
    sampled = any(entry.line.dates and words.SAMPLED.search(entry.text) for entry in found)
    halves = []
    for index, entry in enumerate(found):
        if sampled and entry.line.dates and words.REPORTED.search(entry.text):
            joined[index] = replace(entry, line=Line(doubt=_REPORT_DATE))
        elif entry.line.dates or entry.line.may_be_psa:
            halves.append(index)
    # A date of birth may come first, but any other stray date may be the one that a result has.
    halves = list(dropwhile(lambda index: not found[index].line.may_be_psa, halves))
    dated = [bool(found[index].line.dates) for index in halves]
    if len(halves) % 2 or any(a == b for a, b in pairwise(dated)):
        return found
    for first, second in zip(halves[::2], halves[1::2], strict=True):
        a, b = found[first], found[second]
        days, results = a.line.dates + b.line.dates, a.line.results + b.line.results
        taken_in_turn = [item for pair in zip(days, results, strict=False) for item in pair]
        line = Line(
            taken_in_turn if len(days) == len(results) else days + results,
            a.line.doubt or b.line.doubt,
            has_figures=True,
        )
        joined[first], joined[second] = replace(a, text=f"{a.text} {b.text}", line=line), None
    return [entry for entry in joined if entry]


def _results(
    line: Line, order: dates.DateOrder | None, mark: values.DecimalMark | None
) -> list[Result]:
    days, results = line.dates, line.results
    if line.doubt:
        raise ValueError(line.doubt)
    if not results:
        raise ValueError("No PSA result was found on this line")
    if not days:
        raise ValueError("No full date was found for this result")
    numbers = [item.kind == "number" for item in line.items]
    if len(days) != len(results) or any(a == b for a, b in pairwise(numbers)):
        many_dates = len(days) > len(results)
        raise ValueError("It is not clear which date is the test's" if many_dates else UNCLEAR)
    read = []
    for day, result in zip(days, results, strict=True):
        if result.text.lstrip("<")[0] in "+-,":
            raise ValueError(f"It is not clear what the sign in {values.shown(result.text)} means")
        value, below_limit = values.psa(result.text, mark)
        try:
            read.append(Result(_day(day, order), value, below_limit, day.kind == "month"))
        except dates.AmbiguousDateError:
            raise DateOrderError(day.text) from None
    return read


def _day(token: Token, order: dates.DateOrder | None) -> datetime.date:
    if token.kind == "date":
        first = day = dates.read_date(token.text, order)
    else:
        month, year = sorted(re.findall(r"[a-z]+|\d+", token.text), key=_is_year)
        first = dates.read_date(f"{year}-{month}-1" if month.isdecimal() else f"1 {month} {year}")
        day = min(first.replace(day=_MID_MONTH), max(first, datetime.date.today()))
    if first > dates.latest_today():
        raise ValueError(f"{values.shown(token.text)} is in the future")
    return day


def _is_year(part: str) -> bool:
    return part.isdecimal() and len(part) == 4


def _named_day(line: Line, order: dates.DateOrder | None) -> datetime.date | None:
    """Give the one day that an unread line names. A month alone is too vague to rule it out."""
    try:
        (only,) = line.dates
        return _day(only, order) if only.kind == "date" else None
    except ValueError:
        return None
