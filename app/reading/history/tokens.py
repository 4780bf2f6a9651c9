"""A line cut into dates, numbers and words."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal, cast

from app.reading.history import vocabulary as words

Kind = Literal[
    "date", "month", "range", "number", "psa", "unit", "other_unit", "below", "above", "word"
]


@dataclass(frozen=True)
class Token:
    """A piece of a line, in lower case. A `month` is a date with no day."""

    kind: Kind
    text: str


_NAME = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_YEAR = r"(?:19|20)\d\d"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_END = r"(?!\d|\.\d)"
_SHORT_YEAR = rf"\d\d(?![.,:]?\d|[a-z]|[, ]+{_YEAR})"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?:\s*[ap]m\b)?(?:z\b|[+-]\d\d:?\d\d)?"
_DATES = (
    rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?{_END}",
    rf"{_YEAR}[01]\d[0-3]\d{_END}",
    rf"\d\d?/\d\d?/(?:\d{{4}}|\d\d){_END}",
    rf"\d\d?-\d\d?-(?:\d{{4}}|\d\d){_END}(?!-\d\d-\d)",
    rf"\d\d?\.\d\d?\.(?:\d{{4}}|\d\d){_END}",
    rf"\d\d?\. \d\d?\. {_YEAR}{_END}",
    rf"\d\d?[-/]{_NAME}[-/]\d\d{_END}",
    rf"{_DAY}(?: of |[-/. ]{{0,2}}){_NAME}[-/., ]{{0,2}}(?:{_YEAR}{_END}|{_SHORT_YEAR})",
    rf"{_NAME}[-/. ]{{0,2}}{_DAY}[-/, ]{{1,2}}(?:{_YEAR}{_END}|{_SHORT_YEAR})",
)
_MONTHS = (rf"{_NAME}[-/., ]{{0,2}}{_YEAR}", rf"\d\d?/{_YEAR}", rf"{_YEAR}-[01]\d(?!-)")
_DATE = re.compile(
    rf"(?<![a-z\d/])(?<!\d\.)(?:(?P<date>{'|'.join(_DATES)})|(?P<month>{'|'.join(_MONTHS)}){_END})"
)
_NUMBER = r"\.?\d+(?:[.,'/:^]\d+)*(?:e[+-]?\d+)?"
_REST = re.compile(
    rf"t?(?<![\d.,]){_CLOCK}(?!(?<=\d)[\d.,]\d)"
    rf"|(?P<range>{_NUMBER}(?: ?(?:-|to) ?{_NUMBER})+)"
    rf"|(?P<number>(?:(?:(?<=\s)-|\+|(?<=[\s<]),(?!\d*\.))(?=\.?\d))?{_NUMBER}(?:(?!ng|[uµμ]g|[hl]\b)[a-z]+)?)"
    rf"|(?P<psa>{words.PSA})(?![a-z])"
    rf"|(?P<unit>{words.UNIT})(?![a-z]|\s*/)"
    rf"|(?P<other_unit>{words.OTHER_UNIT})(?!(?<=[a-z])[a-z])"
    rf"|(?P<below>{words.BELOW})(?!(?<=[a-z])[a-z])"
    rf"|(?P<above>{words.ABOVE})(?!(?<=[a-z])[a-z])"
    r"|(?P<word>[^\W\d_]+(?:\d[^\W_]*)?|[^\s\-_.,;:|/\\()\[\]\"'*=#@!•·↑↓“”])"
)
_SAME = str.maketrans(
    dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-")
    | dict.fromkeys("\u200b\u200e\u200f\ufeff\u00ad")
)
_LIST_NUMBER = re.compile(r"\s*(?:\d\d?[.)]|(?:test ?#?|#)\d\d?[.):])\s+")
_LEADER_DOTS = re.compile(r"\.{2,}(?=\s*<|\d+[.,]\d)")
_MAY_BE_POINT = re.compile(r"(?:[.a-z]\.|·)\d")
_CELL_COMMA = re.compile(r"(?<!\d),\S|,[^\d\s]")
_DECIMAL_COMMA = re.compile(r'\d,\d++(?!\s*")')
DOUBT = Token("word", "?")
"""Stands for anything that makes the numbers on a line unsafe to read."""


def tokens(line: str) -> list[Token]:
    """Cut a line up. Clock times and punctuation are dropped; any other sign is a `word`."""
    # Superscripts would otherwise be folded into the digits before them.
    line = re.sub("[²³¹⁰-⁹]", "?", line)
    text = unicodedata.normalize("NFKC", line).lower().translate(_SAME)
    text = _LEADER_DOTS.sub(" ", text)
    found: list[Token] = []
    position = 0
    for match in _DATE.finditer(text):
        before = text[position : match.start()]
        if position or not _LIST_NUMBER.fullmatch(before):
            found += _between_dates(before)
        # In "1,9 Jan 2022" the 9 may be a decimal or a day.
        if re.search(r"(?<![\d.])\d+,$", before) and re.match(r"\d+ ", match[0]):
            found.append(DOUBT)
        found.append(Token(cast(Kind, match.lastgroup), match[0].replace(" of ", " ")))
        position = match.end()
    # Where commas part the cells, "1,5" may be two of them.
    undated = _DATE.sub("d", text)
    if _CELL_COMMA.search(undated) and _DECIMAL_COMMA.search(undated):
        found.append(DOUBT)
    # "...5" may be 5 or 0.5.
    if _MAY_BE_POINT.search(undated):
        found.append(DOUBT)
    return found + _between_dates(text[position:])


def _between_dates(text: str) -> list[Token]:
    return [Token(cast(Kind, m.lastgroup), m[0]) for m in _REST.finditer(text) if m.lastgroup]
