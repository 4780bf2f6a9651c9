"""The calculator's form: what was typed, and the prediction request that it amounts to."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, Self

from starlette.datastructures import FormData

from app.prediction.eligibility import QUESTIONS
from app.prediction.notices import Error, RefusalError
from app.prediction.request import EXAMPLE, MAX_TESTS, PredictionRequest, parse_request
from app.reading import dates, values

_SPARE_ROWS = 3
_READERS: dict[str, Callable[[str], Any]] = {
    "radiotherapy_end": dates.read_date,
    "baseline_psa": values.number,
    "t_stage": str,
    "gleason": str,
    "dose_gy": values.number,
    "fractions": lambda text: _whole(values.number(text)),
    "as_of": dates.read_date,
    **{question.field: values.yes_no for question in QUESTIONS},
}
_OPTIONAL = {"dose_gy", "fractions", "as_of"}


@dataclass
class Form:
    """The text in each box. Rows are (date, PSA), and none is wholly empty."""

    fields: dict[str, str] = field(default_factory=lambda: dict.fromkeys(_READERS, ""))
    rows: list[tuple[str, str]] = field(default_factory=list)
    spare_rows: int = 2 * _SPARE_ROWS

    @classmethod
    def posted(cls, data: FormData) -> Self:
        """Take what the browser sent."""
        typed = [[str(v).strip() for v in data.getlist(name)] for name in ("psa_date", "psa_value")]
        every = list(zip_longest(*typed, fillvalue=""))
        rows = [(day, psa) for day, psa in every if day or psa]
        spare = len(every) - len(rows) + 2 * _SPARE_ROWS if "more_rows" in data else _SPARE_ROWS
        fields = {name: str(data.get(name, "")).strip() for name in _READERS}
        return cls(fields, rows, min(spare, MAX_TESTS - len(rows)))

    @classmethod
    def example(cls) -> Self:
        """Fill the form in for an invented man."""
        fields = {name: str(EXAMPLE.get(name, "")) for name in _READERS}
        fields |= {question.field: "no" for question in QUESTIONS}
        rows = [(test["date"], str(test["value"])) for test in EXAMPLE["psa"]]
        return cls(fields, rows, _SPARE_ROWS)

    def request(self) -> PredictionRequest:
        """Read the form, or raise `RefusalError` naming each box that needs attention."""
        errors: list[Error] = []

        def read(name: str, text: str, reader: Callable[[str], Any]) -> Any:
            try:
                if text:
                    return reader(text)
                if name not in _OPTIONAL:
                    errors.append(
                        Error(code="missing_field", field=name, message="Please answer this.")
                    )
            except ValueError as error:
                errors.append(Error(code="invalid_value", field=name, message=f"{error}."))
            return None

        document = {
            name: read(name, self.fields[name], reader) for name, reader in _READERS.items()
        }
        document["psa"] = []
        for index, (day, result) in enumerate(self.rows):
            date = read(f"psa.{index}.date", day, dates.read_date)
            value, below_limit = read(f"psa.{index}.value", result, values.psa) or (None, False)
            document["psa"].append({"date": date, "value": value, "below_limit": below_limit})
        if errors:
            raise RefusalError(errors)
        return parse_request(document)


def _whole(number: float) -> int:
    if not number.is_integer():
        raise ValueError("This must be a whole number")
    return int(number)
