"""Reading FHIR's data types: concepts, and times that may be vague."""

import calendar
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from app.ehr.record.shapes import Concept, Extension, Resource, Valued
from app.reading.dates import read_date

LOINC, SNOMED = "http://loinc.org", "http://snomed.info/sct"
_SYSTEMS = {
    LOINC: "loinc",
    SNOMED: "sct",
    "urn:oid:2.16.840.1.113883.6.1": "loinc",
    "urn:oid:2.16.840.1.113883.6.3": "icd-10",
    "urn:oid:2.16.840.1.113883.6.90": "icd-10",
    "urn:oid:2.16.840.1.113883.6.96": "sct",
    "urn:oid:2.16.840.1.113883.6.88": "rxnorm",
    "urn:oid:2.16.840.1.113883.6.12": "cpt",
}
_FAMILIES = re.compile(r"/(loinc|sct|rxnorm|cpt|hcpcs|icd-10|atc|ops|mii-cs-onko-[a-z-]+)")
_PARTIAL_DATE = re.compile(r"([12][0-9]{3})(?:-(0[1-9]|1[0-2]))?")
_LONGEST_TEXT = 500


@dataclass(frozen=True, slots=True)
class Meaning:
    """What some concepts say: their codes as `system|code`, and their words in lower case."""

    codes: tuple[str, ...]
    words: str

    def __bool__(self) -> bool:
        return bool(self.codes or self.words)


def meaning(*concepts: Concept | list[Concept] | None) -> Meaning:
    """Gather the codes and words of any number of concepts."""
    codes, words = [], []
    for given in concepts:
        for concept in given if isinstance(given, list) else [given] if given else []:
            words.append(concept.get("text"))
            for coding in concept.get("coding", ()):
                words.append(coding.get("display"))
                if code := coding.get("code"):
                    codes.append(f"{_system(coding.get('system', ''))}|{code.strip()}")
    return Meaning(tuple(codes), "\n".join(w[:_LONGEST_TEXT] for w in words if w).lower())


def _system(url: str) -> str:
    if url in _SYSTEMS:
        return _SYSTEMS[url]
    return family[1] if (family := _FAMILIES.search(url.lower())) else ""


@dataclass(frozen=True)
class Term:
    """A clinical idea, known by exact codes, by the start of a code, or by words."""

    codes: frozenset[str] = frozenset()
    prefixes: tuple[str, ...] = ()
    words: re.Pattern[str] | None = None
    unless: re.Pattern[str] | None = None
    """Words that cancel a match by words."""

    def coded(self, said: Meaning) -> bool:
        """Tell whether a code names this idea."""
        return not self.codes.isdisjoint(said.codes) or bool(
            self.prefixes and any(code.startswith(self.prefixes) for code in said.codes)
        )

    def __contains__(self, said: Meaning) -> bool:
        return self.coded(said) or bool(
            self.words
            and self.words.search(said.words)
            and not (self.unless and self.unless.search(said.words))
        )


def term(codes: str = "", words: str = "", unless: str = "") -> Term:
    """Build a term from text such as `loinc: 2857-1 35741-8 icd-10: C61*`."""
    system, named = "", []
    for part in codes.split():
        if part.endswith(":"):
            system = part[:-1]
        else:
            named.append(f"{system}|{part}")
    return Term(
        frozenset(code for code in named if not code.endswith("*")),
        tuple(code[:-1] for code in named if code.endswith("*")),
        re.compile(words) if words else None,
        re.compile(unless) if unless else None,
    )


def flat_extensions(extensions: Sequence[Extension]) -> Iterator[Extension]:
    """Yield extensions and all those inside them."""
    for extension in extensions:
        yield extension
        yield from flat_extensions(extension.get("extension", []))


def value_texts(valued: Valued, known: dict[str, str]) -> Iterable[str]:
    """Yield each way in which a value is written, beginning with the `known` SNOMED codes.

    A code of digits beside words is only a key: a local code 1 may stand for cT3a.
    """
    concept = valued.get("valueCodeableConcept", {})
    codings = concept.get("coding", [])
    quantity = valued.get("valueQuantity", {})
    labels = [concept.get("text"), *(coding.get("display") for coding in codings)]
    codes = [coding.get("code", "") for coding in codings]
    texts = [
        *(known.get(code) for code in codes),
        None if "comparator" in quantity else quantity.get("value"),
        valued.get("valueInteger"),
        valued.get("valueString"),
        *labels,
        *(code for code in codes if code and not (code.isdigit() and any(labels))),
    ]
    return (str(text)[:_LONGEST_TEXT] for text in texts if text is not None)


@dataclass(frozen=True, slots=True)
class Span:
    """The earliest and latest day on which something may have happened."""

    first: date = date.min
    last: date = date.max

    @property
    def day(self) -> date | None:
        """Give the day, if it is certain."""
        return self.first if self.first == self.last else None


def span(text: str | None, reader: Callable[[str], date] = read_date) -> Span:
    """Read a FHIR date or time, as written. One that is absent or unreadable could be any day."""
    if text and (partial := _PARTIAL_DATE.fullmatch(text)):
        year, month = int(partial[1]), int(partial[2] or 12)
        last = date(year, month, calendar.monthrange(year, month)[1])
        return Span(date(year, int(partial[2] or 1), 1), last)
    try:
        day = reader(text or "")
    except ValueError:
        return Span()
    return Span(day, day)


def start_and_end(resource: Resource) -> tuple[Span, Span]:
    """Give when something began and when it ended."""
    if period := resource.get("effectivePeriod") or resource.get("performedPeriod"):
        return span(period.get("start")), span(period.get("end"))
    moment = span(
        resource.get("effectiveDateTime")
        or resource.get("effectiveInstant")
        or resource.get("performedDateTime")
        or resource.get("whenHandedOver")
        or resource.get("authoredOn")
    )
    return moment, moment


def observed(resource: Resource) -> Span:
    """Give when a sample was taken. A period counts as its first day if it is a day or so long."""
    start, end = start_and_end(resource)
    if start == Span() or end == Span():
        return end if start == Span() else start
    if start.day and end.day and abs((end.day - start.day).days) <= 1:
        return start
    return Span(min(start.first, end.first), max(start.last, end.last))
