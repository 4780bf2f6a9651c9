"""What a prediction says in words: refusals, warnings and assumptions, each with a stable code."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from pydantic import Field

from app.prediction.sections import Clinical, optional
from models.errors import InputError
from models.record import Record


class Error(Record):
    """A reason why there is no result."""

    code: str
    field: str | None = Field(description="A path into the request, such as `psa.2.date`.")
    message: str
    clinical: Clinical | None = optional("On the first error, if asked for and it applies to him.")


class Caution(Record):
    """Something to know when reading a result."""

    code: str
    severity: Literal["info", "warning"]
    message: str


class Assumption(Record):
    """Something that a result takes to be true."""

    code: str
    message: str


class Errors(Record):
    """The body of every refusal."""

    errors: list[Error]


class RefusalError(InputError):
    """There is no result, for the reasons given."""

    def __init__(self, errors: Sequence[Error], source: str | None = None) -> None:
        self.errors = list(errors)
        lines = (filter(None, (source, error.field, error.message)) for error in errors)
        super().__init__("\n".join(map(": ".join, lines)))

    @classmethod
    def because(cls, code: str, field: str | None, message: str) -> "RefusalError":
        """Refuse for a single reason."""
        return cls([Error(code=code, field=field, message=message)])

    @classmethod
    def invalid(cls, problems: Sequence[Mapping[str, Any]]) -> "RefusalError":
        """Refuse for pydantic's reasons, up to a sensible count."""
        return cls([_error(problem) for problem in problems[:50]])


_CODES = {
    "missing": ("missing_field", "This is required."),
    "extra_forbidden": ("unknown_field", "There is no such field."),
    "json_invalid": ("invalid_json", None),
    "too_long": ("too_many_items", None),
}


def _error(problem: Mapping[str, Any]) -> Error:
    code, message = _CODES.get(problem["type"], ("invalid_value", None))
    message = message or problem["msg"].removeprefix("Value error, ").replace(
        "Input should", "This must"
    )
    return Error(
        code=code,
        field=".".join(map(str, problem["loc"]))[:100] or None,
        message=message[0].upper() + message[1:].removesuffix(".") + ".",
    )
