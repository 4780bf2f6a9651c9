"""Bringing pasted text or an uploaded file into the form, for him to check."""

from dataclasses import dataclass, field, replace

from app.pages import saved
from app.pages.form import MAX_UNREAD, Form, Row
from app.prediction.notices import Error
from app.prediction.request import MAX_TESTS
from app.reading import dates
from app.reading.history.files import file_text
from app.reading.history.text import DateOrderError, Reading, read_history
from app.templating import long_date, psa
from models.errors import InputError

_ORDERS: dict[str, dates.DateOrder] = {"dmy": "dmy", "mdy": "mdy"}


@dataclass(frozen=True)
class Imported:
    """The form afterwards, and what he must be told or asked."""

    form: Form
    reading: Reading | None = None
    repeats: int = 0
    loaded: bool = False
    errors: list[Error] = field(default_factory=list)
    ambiguous: tuple[str, str, str] | None = None
    """A date as written, then as it reads day first and month first."""


def bring_in(form: Form, uploads: dict[str, bytes], order: str) -> Imported:
    """Load a saved file, then add what was pasted or uploaded. A failure loses no entry."""
    texts, loaded = [form.pasted], False
    for name, content in uploads.items():
        try:
            text = file_text(content)
            if name == "saved_file" or saved.is_saved(text):
                form, loaded = replace(saved.load(text), pasted=form.pasted), True
            elif text.strip():
                texts.append(text)
            else:
                raise InputError("This file is empty.")
        except InputError as error:
            return Imported(form, loaded=loaded, errors=[_error(name, error)])
    text = "\n".join(filter(None, texts))
    if not text:
        return Imported(form, loaded=loaded)
    try:
        return replace(_added(form, read_history(text, _ORDERS.get(order))), loaded=loaded)
    except DateOrderError as error:
        day, month = (long_date(dates.read_date(error.example, way)) for way in _ORDERS.values())
        return Imported(
            replace(form, pasted=text), loaded=loaded, ambiguous=(error.example, day, month)
        )
    except InputError as error:
        box = "pasted" if form.pasted else "history_file"
        return Imported(form, loaded=loaded, errors=[_error(box, error)])


def _added(form: Form, reading: Reading) -> Imported:
    read = [Row(str(r.date), psa(r)) for r in reading.results]
    new = [row for row in read if row not in form.rows]
    known = {line.text for line in form.unread}
    unread = form.unread + [u for u in reading.skipped if u.may_be_psa and u.text not in known]
    if len(form.rows) + len(new) > MAX_TESTS:
        raise InputError(f"That makes more than the limit of {MAX_TESTS} results.")
    if len(unread) > MAX_UNREAD:
        raise InputError("Too many lines could not be read. Give only the dates and PSA results.")
    rows = sorted(form.rows + new, key=lambda row: row.date)
    spare = min(form.spare_rows, MAX_TESTS - len(rows))
    form = replace(form, rows=rows, unread=unread, pasted="", spare_rows=spare)
    return Imported(form, reading, repeats=len(read) - len(new))


def _error(box: str, error: InputError) -> Error:
    message = str(error).replace("This file: ", "This file ").removesuffix(".")
    return Error(code="invalid_value", field=box, message=f"{message}.")
