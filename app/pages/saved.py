"""The file in which a man keeps his own entries between visits, since the server keeps nothing."""

import datetime
from typing import Literal

from pydantic import Field, ValidationError

from app.pages.form import MAX_UNREAD, Form, Row
from app.prediction.request import MAX_TESTS
from app.reading.history.text import Unread
from models.errors import InputError
from models.record import Record

FILE_NAME = "psacast-entries.json"
_KEPT = (
    "baseline_psa",
    "t_stage",
    "gleason",
    "grade_group",
    "radiotherapy_end",
    "dose_gy",
    "fractions",
    "age",
)
"""What cannot change. The date of the prediction and his answers on treatment are never kept."""


class _Test(Record):
    date: str
    value: str


class _UnreadLine(Record):
    text: str
    reason: str
    date: datetime.date | None


class _Saved(Record):
    psacast_entries: Literal[1]
    details: dict[str, str]
    psa: list[_Test] = Field(max_length=MAX_TESTS)
    unread: list[_UnreadLine] = Field(max_length=MAX_UNREAD)


def save(form: Form) -> str:
    """Write the boxes as they stand, finished or not."""
    return _Saved(
        psacast_entries=1,
        details={name: form.fields[name] for name in _KEPT},
        psa=[_Test(date=row.date, value=row.value) for row in form.rows],
        unread=[_UnreadLine(text=u.text, reason=u.reason, date=u.date) for u in form.unread],
    ).model_dump_json(indent=1)


def is_saved(text: str) -> bool:
    """Tell a saved file from a table of results."""
    return '"psacast_entries"' in text


def load(text: str) -> Form:
    """Fill a new form from a saved file, or raise `InputError`."""
    try:
        saved = _Saved.model_validate_json(text)
    except ValidationError:
        raise InputError(
            f"This is not a file saved from this page, which is named {FILE_NAME}. A spreadsheet "
            "of results can be added under PSA results."
        ) from None
    return Form(
        Form().fields | {name: saved.details.get(name, "") for name in _KEPT},
        [Row(test.date, test.value) for test in saved.psa],
        [Unread(i, u.text, u.reason, True, u.date) for i, u in enumerate(saved.unread)],
        spare_rows=min(3, MAX_TESTS - len(saved.psa)),
    )
