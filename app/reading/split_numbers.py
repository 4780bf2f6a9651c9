"""Finding numbers such as 1,2 that the commas of a CSV file have split in two."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

CAUSE = (
    "a decimal comma seems to have split a number into two cells; write it with a point, or save "
    "the file with semicolons between its cells"
)
_WHOLE = re.compile(r"(<=?|≤)?\s*[0-9]+")
_DIGITS = re.compile(r"[0-9]+")


def in_long_rows(columns: Sequence[Sequence[str]], lengths: list[int], width: int) -> Iterator[int]:
    """Yield the rows with more cells than the header and most rows, and two that could be one."""
    usual = max([width, *(length for length, _ in Counter(lengths).most_common(1))])
    for row, length in enumerate(lengths):
        if length > usual and any(
            _WHOLE.fullmatch(left[row]) and _DIGITS.fullmatch(right[row])
            for left, right in pairwise(columns)
        ):
            yield row


def spilling_into(spare: Sequence[str], measured: Sequence[str]) -> list[int]:
    """Find the rows whose decimals have landed in the unused column after a measurement.

    A true column of whole numbers has some beside a measurement that is not whole.
    """
    rows = []
    for row, cell in enumerate(spare):
        if cell and _DIGITS.fullmatch(cell):
            if not _WHOLE.fullmatch(measured[row]):
                return []
            rows.append(row)
    return rows
