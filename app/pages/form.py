"""The calculator's form: what was typed, and the prediction request that it amounts to."""

import contextlib
import datetime
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, NamedTuple, Self

from starlette.datastructures import FormData

from app.pages import labels
from app.prediction.eligibility import QUESTIONS
from app.prediction.notices import Error, RefusalError
from app.prediction.request import EXAMPLE, MAX_TESTS, PredictionRequest, parse_request
from app.reading import dates, values
from app.reading.history.text import Unread

MAX_UNREAD = 100
_SPARE_ROWS = 3
_READERS: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(labels.QUESTION_ORDER, values.yes_no),
    "baseline_psa": lambda text: _measured(text),
    "t_stage": str,
    "gleason": str,
    "grade_group": values.grade_group,
    "radiotherapy_end": dates.read_date,
    "dose_gy": lambda text: values.number(text.lower().removesuffix("gy")),
    "fractions": lambda text: _whole(values.number(text)),
    "age": values.number,
    "as_of": dates.read_date,
    "risk_level": values.number,
}
_OPTIONAL = {"gleason", "grade_group", "dose_gy", "fractions", "age", "as_of", "risk_level"}


class Row(NamedTuple):
    """The text in the two boxes of a test."""

    date: str
    value: str


@dataclass
class Form:
    """The text in each box. No row is wholly empty, and `unread` lines may hold a PSA."""

    fields: dict[str, str] = field(default_factory=lambda: dict.fromkeys(_READERS, ""))
    rows: list[Row] = field(default_factory=list)
    unread: list[Unread] = field(default_factory=list)
    pasted: str = ""
    spare_rows: int = 2 * _SPARE_ROWS

    @classmethod
    def posted(cls, data: FormData) -> Self:
        """Take what the browser sent. An unread line that he has corrected becomes a row."""

        def columns(*names: str) -> list[tuple[str, ...]]:
            typed = [[str(value).strip() for value in data.getlist(name)] for name in names]
            return list(zip_longest(*typed, fillvalue=""))

        every = columns("psa_date", "psa_value")
        rows = [
            Row(*row) for i, row in enumerate(every) if any(row) and str(i) != data.get("remove")
        ]
        spare = _SPARE_ROWS
        if data.get("action") == "more_rows":
            spare += len(every) - len(rows) + _SPARE_ROWS
        unread, dismissed = [], data.getlist("dismiss")
        lines = columns("unread_text", "unread_reason", "unread_date", "unread_value")
        for index, (text, reason, day, value) in enumerate(lines):
            if value:
                rows.append(Row(day, value))
            elif str(index) not in dismissed:
                unread.append(Unread(index, text, reason, True, day_of(day)))
        fields = {name: str(data.get(name, "")).strip() for name in _READERS}
        pasted = str(data.get("pasted", "")).strip("\r\n ")
        return cls(fields, rows, unread, pasted, min(spare, MAX_TESTS - len(rows)))

    @classmethod
    def example(cls) -> Self:
        """Fill the form in for an invented man."""
        fields = {name: str(EXAMPLE.get(name, "")) for name in _READERS}
        fields |= {question.field: "no" for question in QUESTIONS}
        rows = [Row(test["date"], str(test["value"])) for test in EXAMPLE["psa"]]
        return cls(fields, rows, spare_rows=_SPARE_ROWS)

    def answers(self) -> PredictionRequest:
        """Give his yes-or-no answers alone, which can rule him out before the rest is typed."""
        given: dict[str, Any] = {q.field: self.fields[q.field] == "yes" for q in QUESTIONS}
        return PredictionRequest.model_construct(**given)

    def unsettled(self) -> list[int]:
        """Find the unread lines that may be his latest result."""
        latest = max(filter(None, (day_of(row.date) for row in self.rows)), default=None)
        return [index for index, line in enumerate(self.unread) if line.may_be_latest(latest)]

    def row_notes(self) -> dict[int, str]:
        """Say which rows will not count as they stand."""
        start, days = day_of(self.fields["radiotherapy_end"]), [day_of(r.date) for r in self.rows]
        notes = {}
        for index, day in enumerate(days):
            if day and start and day < start:
                notes[index] = "This is from before radiotherapy ended, so it will not count."
            elif day and day in days[:index]:
                notes[index] = "There is another result on this day. The higher one will count."
        return notes

    def request(self) -> PredictionRequest:
        """Read the form, or raise `RefusalError` naming each box that needs attention."""
        errors: list[Error] = []

        def read(name: str, text: str, reader: Callable[[str], Any]) -> Any:
            try:
                if text:
                    return reader(text)
                no_grade = name == "gleason" and not self.fields["grade_group"]
                if name not in _OPTIONAL or no_grade:
                    message = labels.when_missing(name)
                    errors.append(Error(code="missing_field", field=name, message=message))
            except ValueError as error:
                errors.append(Error(code="invalid_value", field=name, message=f"{error}."))
            return None

        document = {
            name: value
            for name, reader in _READERS.items()
            if (value := read(name, self.fields[name], reader)) is not None
        }
        document["psa"] = []
        for index, (day, result) in enumerate(self.rows):
            date = read(f"psa.{index}.date", day, dates.read_date)
            value, below_limit = read(f"psa.{index}.value", result, values.psa) or (None, False)
            document["psa"].append({"date": date, "value": value, "below_limit": below_limit})
        errors += [
            Error(code="unread_line", field=f"unread.{index}", message=labels.UNSETTLED)
            for index in self.unsettled()
        ]
        if errors:
            raise RefusalError(errors)
        return parse_request(document)


def day_of(text: str) -> datetime.date | None:
    """Read a date box, if it holds a date."""
    try:
        return dates.read_date(text)
    except ValueError:
        return None


def _measured(text: str) -> float:
    with contextlib.suppress(ValueError):
        value, below_limit = values.psa(text)
        if value and not below_limit:
            return value
    raise ValueError("Type a number above 0, such as 8.4")


def _whole(number: float) -> int:
    if not number.is_integer():
        raise ValueError("This must be a whole number")
    return int(number)
