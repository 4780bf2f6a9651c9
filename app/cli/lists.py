"""Options whose value is a list with commas."""

from collections.abc import Callable
from typing import TypeVar

from models.errors import OptionError

N = TypeVar("N", int, float)


def listed(text: str) -> list[str]:
    """Split an option's value at its commas."""
    return [part.strip() for part in text.split(",") if part.strip()]


def numbers(
    option: str, text: str, kind: Callable[[str], N], low: float, high: float, *, most: int = 100
) -> list[N]:
    """Read an option's distinct numbers, in the order given."""
    values = []
    for part in listed(text):
        try:
            value = kind(part)
        except ValueError:
            value = None
        if value is None or not low <= value <= high:
            raise OptionError(
                option,
                f"takes {'whole ' * (kind is int)}numbers from {low:g} to {high:g}, with "
                f"commas between them; '{part}' is not one.",
            )
        values.append(value)
    if not 1 <= len(set(values)) <= most:
        raise OptionError(option, f"takes 1 to {most} numbers.")
    return list(dict.fromkeys(values))
