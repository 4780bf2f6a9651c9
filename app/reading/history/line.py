"""What one line says: its dates, the numbers that are total PSAs, and any reason for doubt."""

from dataclasses import dataclass, field
from itertools import takewhile

from app.reading.history import vocabulary as words
from app.reading.history.tokens import DOUBT, Token, tokens

NOT_PSA = "This does not look like a total PSA result."
UNCLEAR = "It is not clear which number, if any, is the PSA result."
NO_LIMIT = "An undetectable result needs the laboratory's limit, such as <0.1."
_ABOVE = "This gives only a level that the PSA was above."
MAY_BE_RANGE = "This may be the top of the normal range, and not the result."
_OTHER_UNIT = "The unit is not ng/mL or µg/L."
_LOWEST_REFERENCE = 2.0
"""No assay has a detection limit this high, so "<4.0" is the top of a normal range."""


@dataclass
class Line:
    """`items` are its dates and its results in order, a result being text such as `<0.1`."""

    items: list[Token] = field(default_factory=list)
    doubt: str | None = None
    names_psa: bool = False
    names_other: bool = False
    has_figures: bool = False

    @property
    def dates(self) -> list[Token]:
        """Give its dates and months."""
        return [item for item in self.items if item.kind != "number"]

    @property
    def results(self) -> list[Token]:
        """Give the numbers that may be PSAs."""
        return [item for item in self.items if item.kind == "number"]

    @property
    def may_be_psa(self) -> bool:
        """Tell whether leaving the line out could lose a result."""
        return self.has_figures and self.doubt != NOT_PSA


def read_line(text: str) -> Line:
    """Take a number for a PSA only if "PSA" leads to it, or nothing else on the line could."""
    parts = _with_limits(tokens(text))
    line, strange, strays = Line(), False, list[str]()
    owner = "nobody"  # Whose the next number is: nobody's, psa's, a reference range's or another's.
    open_qualifier = in_psa_units = False
    for index, part in enumerate(parts):
        following = parts[index + 1].kind if index + 1 < len(parts) else None
        if part.kind in ("date", "month"):
            line.items.append(part)
            line.has_figures = True
        elif part.kind == "psa":
            total = not _qualified(parts, index)
            line.names_psa |= total
            owner = "psa" if total else "other"
        elif part.kind == "range":
            line.doubt = UNCLEAR if part.text.count("-") > 1 else line.doubt
            owner = "nobody" if owner == "reference" else owner
        elif part.kind == "number":
            period = following == "other_unit" and words.PERIOD.fullmatch(parts[index + 1].text)
            line.has_figures |= owner != "reference" and not (period and owner == "other")
            if owner == "other" and following != "other_unit" and not _is_named(parts, index):
                strays.append(part.text)
            if owner in ("other", "reference"):
                open_qualifier = False
                owner = "nobody" if owner == "reference" else owner
            elif _is_reference(part.text):
                line.doubt = line.doubt or (None if line.results else MAY_BE_RANGE)
            elif following == "other_unit":
                line.doubt, owner = line.doubt or _OTHER_UNIT, "other"
            else:
                line.items.append(part)
                in_psa_units = following == "unit"
        elif part.kind in ("below", "above"):
            if owner not in ("other", "reference"):
                line.doubt = _ABOVE if part.kind == "above" else UNCLEAR
        elif part.text in words.REFERENCE:
            owner = "reference"
        elif part.text in words.UNDETECTED:
            line.has_figures = True
        elif part.kind == "other_unit" and "/" in part.text and owner != "other":
            line.doubt, line.names_other = _OTHER_UNIT, True
        elif part.text in words.BEFORE_A_DATE and following == "number":
            owner = "other"
        elif part.kind != "unit" and part.text not in words.FILLER:
            open_qualifier |= part.text in words.NOT_TOTAL
            line.names_other |= part.text in words.OTHER_SUBJECT
            strange |= not line.names_psa and owner == "nobody" and not in_psa_units
            owner = "other"
    # A number that nothing accounts for may be a PSA. Beside a result, a whole one seldom is.
    if any(not (line.results and stray.isdecimal()) for stray in strays):
        line.doubt = line.doubt or UNCLEAR
    line.doubt = line.doubt or _doubt(line, parts, strange, open_qualifier)
    return line


def _is_named(parts: list[Token], number: int) -> bool:
    """Tell whether the words before a number say what it is, as "testosterone" does."""
    before = list(takewhile(lambda part: part.kind != "number", reversed(parts[:number])))
    said = [part.text for part in before]
    if "total" in said and words.FREE.intersection(said) and not {"ratio", "%"} & set(said):
        return False
    nearest = next((p for p in before if p.text not in words.FILLER and p.kind != "unit"), DOUBT)
    return (
        nearest.text in words.MEASURES
        or nearest.kind in ("psa", "other_unit")
        or any(part.text in words.PARTICULARS for part in parts[:number])
    )


def _doubt(line: Line, parts: list[Token], strange: bool, open_qualifier: bool) -> str | None:
    other = line.names_other and not line.names_psa
    if other and not line.results and DOUBT not in parts:
        return NOT_PSA
    limits = bool(line.results) and all(result.text[0] == "<" for result in line.results)
    if not limits and any(part.text in words.UNDETECTED for part in parts):
        return NO_LIMIT
    first_label = next((i for i, part in enumerate(parts) if part.kind == "psa"), 0)
    unlabelled = strange and (
        not line.names_psa or any(part in line.results for part in parts[:first_label])
    )
    if line.has_figures and (unlabelled or open_qualifier or other or DOUBT in parts):
        return UNCLEAR
    return None


def _with_limits(parts: list[Token]) -> list[Token]:
    """Join each "less than" to the number after it."""
    joined: list[Token] = []
    for part in parts:
        if part.kind in ("number", "range") and joined and joined[-1].kind == "below":
            joined[-1] = Token("number", f"<{part.text}")
        else:
            joined.append(part)
    return joined


def _qualified(parts: list[Token], label: int) -> bool:
    """Tell whether the word next to a "PSA" makes it another measure, as "free" does."""
    for side in (parts[:label][::-1], parts[label + 1 :]):
        beside = next((part.text for part in side if part.text not in words.FILLER), "")
        if beside in words.NOT_TOTAL:
            return True
    before = [part.text for part in parts[max(label - 1, 0) : label]]
    percentage = before == ["%"] and (label < 2 or parts[label - 2].kind != "number")
    return percentage or any(part.text == "%" for part in parts[label + 1 : label + 2])


def _is_reference(text: str) -> bool:
    digits = text.removeprefix("<").replace(",", ".", 1)
    plain = digits.replace(".", "", 1).isdecimal()
    return text[0] == "<" and plain and float(digits) >= _LOWEST_REFERENCE
