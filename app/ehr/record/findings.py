"""What was taken from a record and what was not, and how it meets the caller's own values."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from app.ehr.record.chart import Item
from app.prediction.notices import Caution, Error

_NAMED = 5


@dataclass(frozen=True)
class Use:
    """A value that went into the request. With no item, the caller supplied it."""

    field: str
    value: str
    item: Item | None


@dataclass(frozen=True)
class Claim:
    """What one resource says of a field. With no value it leaves the matter in doubt."""

    item: Item
    value: Any = None
    doubt: str = ""

    def __str__(self) -> str:
        return f"{self.item.name} {self.doubt or f'gives {self.value}'}"


@dataclass
class Findings:
    """The request as it takes shape, with the reasons for every choice."""

    supplied: dict[str, Any]
    values: dict[str, Any] = field(init=False)
    used: list[Use] = field(init=False)
    passed_over: list[tuple[Item, str]] = field(default_factory=list)
    errors: list[Error] = field(default_factory=list)
    cautions: list[Caution] = field(default_factory=list)
    irradiated: bool = False
    treated_by: date = date.max
    """A day by which radiotherapy was over. If it is over but undated, every PSA counts."""
    rising: bool = False

    def __post_init__(self) -> None:
        self.values = dict(self.supplied)
        self.used = [Use(name, str(v), None) for name, v in self.supplied.items() if name != "psa"]

    def skip(self, item: Item, reason: str) -> None:
        """Pass a resource over."""
        self.passed_over.append((item, reason))

    def refuse(self, code: str, name: str | None, message: str) -> None:
        """Note a reason why there can be no risk."""
        self.errors.append(Error(code=code, field=name, message=message))

    def warn(self, code: str, message: str) -> None:
        """Note something that the reader of the risk must know."""
        self.cautions.append(Caution(code=code, severity="warning", message=message))

    def settle(
        self,
        name: str,
        label: str,
        claims: Sequence[Claim],
        *,
        required: bool = False,
        agree: Callable[[Any, Any], bool] = operator.eq,
    ) -> None:
        """Fix a field from the record, if it speaks with one voice.

        The caller's value fills a gap or decides a doubt, but cannot overrule a clear record.
        """
        firm = [claim for claim in claims if not claim.doubt]
        united = all(agree(claim.value, firm[0].value) for claim in firm)
        clear = bool(firm) and united and len(firm) == len(claims)
        listed = "; ".join(map(str, claims[:_NAMED]))
        remedy = f"Correct the record, or supply {name}."
        if name in self.supplied:
            given = self.supplied[name]
            if clear and not agree(given, firm[0].value):
                message = f"The supplied {name} is {given}, but {listed}."
                self.refuse("conflicting_data", name, message)
            for claim in claims:
                self.skip(claim.item, f"The supplied {name} was used.")
        elif clear:
            self.values[name] = firm[0].value
            self.used += [Use(name, str(claim.value), claim.item) for claim in claims]
        elif not united:
            message = f"The record disagrees on {label}: {listed}. {remedy}"
            self.refuse("conflicting_data", name, message)
        elif claims:
            message = f"The record is unclear on {label}: {listed}. {remedy}"
            self.refuse("unclear_data", name, message)
        elif required:
            self.refuse("missing_field", name, f"The record lacks {label}. Supply {name}.")
