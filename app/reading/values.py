"""Single values as people write them. Each reader raises `ValueError` with the cause."""

import math
import re
from typing import Literal

MAX_PSA = 100_000.0
GLEASON_OF_GRADE_GROUP = {1: 6, 2: 7, 3: 7, 4: 8, 5: 9}
DecimalMark = Literal[".", ","]

_MISSING = {
    "",
    "na",
    "n/a",
    "#n/a",
    "nan",
    "null",
    "unknown",
    "missing",
    "?",
    "-",
    ".",
    "\u2013",
    "—",
}
_YES_NO = dict.fromkeys(["1", "1.0", "1,0", "yes", "y", "true", "t"], True) | dict.fromkeys(
    ["0", "0.0", "0,0", "no", "n", "false", "f"], False
)
_PLAIN = re.compile(r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]+)?")
_MAY_BE_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_GROUPED = re.compile(r"[1-9][0-9]{0,2}(?P<gap>[., '])[0-9]{3}((?P=gap)[0-9]{3})*([.,][0-9]+)?")
_PSA = re.compile(
    r"(?P<below><=?|≤)?\s*(?P<number>.*?)\s*(ng\s*/\s*ml|[uµμ]g\s*/\s*l)?", re.I | re.S
)
_T_STAGE = re.compile(r"c?t?([1-4])(?:[.,]0|[a-c])?(?:c?n[0x])?(?:c?m[0x])?")
_PATTERNS = re.compile(r"(?:(\d+)[=(])?([1-5])\+([1-5])\)?(?:[=(](\d+)\)?)?")


def shown(text: str) -> str:
    """Quote a user's text in a message, cut to a readable length."""
    return repr(text if len(text) <= 40 else text[:40] + "…")


def is_missing(text: str) -> bool:
    """Tell whether a cell says that there is no value."""
    return text.lower() in _MISSING


def decimal_mark_of(text: str) -> DecimalMark | None:
    """Give the decimal mark that a cell proves, if it proves one. 1,234 proves nothing."""
    text = text.lstrip("<=≤ ")
    if not _PLAIN.fullmatch(text) or _MAY_BE_THOUSANDS.fullmatch(text):
        return None
    return "," if "," in text else "." if "." in text else None


def number(text: str, mark: DecimalMark | None = ".") -> float:
    """Read a number with either decimal mark. Only `mark` is trusted before exactly 3 digits."""
    plain = " ".join(text.replace("\u2212", "-").split())
    if _MAY_BE_THOUSANDS.fullmatch(plain) and plain[-4] != mark:
        raise ValueError(
            f"{shown(text)} could mean {plain[:-4]}{plain[-3:]} or a little over {plain[:-4]}; "
            "write it with no thousands separator, or with another number of decimals"
        )
    if not _PLAIN.fullmatch(plain) and (grouped := _GROUPED.fullmatch(plain)):
        plain = plain.replace(grouped["gap"], "")
    if not _PLAIN.fullmatch(plain) or not math.isfinite(value := float(plain.replace(",", "."))):
        raise ValueError(f"{shown(text)} is not a number")
    return value


def psa(text: str, mark: DecimalMark | None = ".") -> tuple[float, bool]:
    """Read a result such as `1.4` or `<0.1` as a value and whether that is only a limit."""
    parts = _PSA.fullmatch(text.strip()[:100])
    assert parts is not None
    if not re.match(r"[-+.,0-9\u2212]", parts["number"]):
        raise ValueError(f"{shown(text)} is not a PSA; write a number, or a limit such as <0.1")
    value = number(parts["number"], mark)
    if not 0 <= value <= MAX_PSA:
        raise ValueError(f"{shown(text)} is not a possible PSA (0 to {MAX_PSA:,.0f} ng/mL)")
    return value, parts["below"] is not None


def yes_no(text: str) -> bool:
    """Read 1/0, yes/no or true/false."""
    if text.lower() not in _YES_NO:
        raise ValueError(f"{shown(text)} is not 1 or 0 (or yes or no)")
    return _YES_NO[text.lower()]


def t_stage(text: str) -> int:
    """Read a clinical T-stage, such as `T3`, `cT2b` or `2`, as 1 to 4."""
    if not (match := _T_STAGE.fullmatch("".join(text.lower().split()))):
        raise ValueError(
            f"{shown(text)} is not the clinical T-stage of a cancer that has not spread; "
            "write T1, T2, T3 or T4"
        )
    return int(match[1])


def gleason(text: str) -> int:
    """Read a Gleason score, such as `7`, `3+4` or `3+4=7`, as its sum."""
    plain = "".join(text.lower().split()).removeprefix("gleason")
    if match := _PATTERNS.fullmatch(plain):
        total = int(match[2]) + int(match[3])
        if any(stated and int(stated) != total for stated in (match[1], match[4])):
            raise ValueError(f"the parts of {shown(text)} do not add up")
        return total
    if match := re.fullmatch(r"([2-9]|10)([.,]0)?", plain):
        return int(match[1])
    raise ValueError(f"{shown(text)} is not a Gleason score; write the sum (up to 10), or 3+4")


def grade_group(text: str) -> int:
    """Read a grade group, 1 to 5."""
    if not (match := re.fullmatch(r"(?:gg|isup)?\s*([1-5])([.,]0)?", text.lower())):
        raise ValueError(f"{shown(text)} is not a grade group (1 to 5)")
    return int(match[1])


def grades_agree(gleason_sum: int, group: int) -> bool:
    """Tell whether a Gleason sum belongs to a grade group."""
    return min(max(gleason_sum, 6), 9) == GLEASON_OF_GRADE_GROUP[group]
