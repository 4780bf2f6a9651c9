"""The tumour before treatment: its biopsy grade and clinical stage, and any sign of spread."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from app.ehr.record import terms
from app.ehr.record.cancer import Cancers, disproved
from app.ehr.record.chart import Chart, Item
from app.ehr.record.elements import Span, Term, meaning, observed, value_texts
from app.ehr.record.findings import Claim, Findings
from app.ehr.record.shapes import Concept, Valued
from app.reading import values

Signs = dict[str, list[Claim]]
"""For each question that may rule a man out, the resources that answer yes, or perhaps."""

_KINDS = {code: term for term in (*terms.GRADES, *terms.STAGES) for code in term.codes}
_UNREADABLE = "has a value that cannot be read"


@dataclass(frozen=True)
class _Finding:
    item: Item
    kind: Term
    part: Valued

    def claim(self, known: dict[str, str], reader: Callable[[str], int]) -> Claim:
        """Read the value from the first form of it that makes sense."""
        for text in value_texts(self.part, known):
            with suppress(ValueError):
                return Claim(self.item, reader(text))
        return Claim(self.item, doubt=_UNREADABLE)


def read(chart: Chart, cancers: Cancers, found: Findings, signs: Signs) -> None:
    """Settle the Gleason score and T stage, and add to the signs of spread or recurrence."""
    end: date = found.values.get("radiotherapy_end", date.max)
    grades, stages = [], []
    for finding in _findings(chart):
        item, kind = finding.item, finding.kind
        later = observed(item.resource).first > end
        if item.status in terms.VOID:
            found.skip(item, f"Its status is {item.status}.")
        elif kind in terms.STAGES and cancers.concerns_prostate(item) is False:
            found.skip(item, "It is the stage of another cancer.")
        elif kind in (terms.NODES_OR_METASTASES, terms.STAGE_GROUP):
            signs["spread"] += _spread(finding)
        elif later:
            doubt = "grades or stages cancer after radiotherapy"
            signs["recurred"].append(Claim(item, doubt=doubt))
        elif item.status not in terms.FINAL:
            found.skip(item, f"Its status is {item.status}.")
        elif kind is terms.OTHER_T:
            found.skip(item, "It is not coded as the clinical T stage.")
        elif kind is not terms.CLINICAL_T:
            grades.append(finding)
        elif cancers.other and not cancers.concerns_prostate(item):
            stages.append(Claim(item, doubt="does not say which of his cancers it stages"))
        else:
            stages.append(finding.claim(terms.T_VALUES, _t_stage))
    stages = stages or list(_staged_conditions(chart, cancers))
    found.settle("t_stage", "the clinical T stage", stages, required=True)
    scores = _worst_cores(_scores(grades), found)
    found.settle("gleason", "the biopsy Gleason score", scores, required=True, agree=_same)


def stage_summaries(condition: Item) -> list[Concept]:
    """Give the stages written on a Condition."""
    return [stage.get("summary", {}) for stage in condition.resource.get("stage", [])]


def _staged_conditions(chart: Chart, cancers: Cancers) -> Iterator[Claim]:
    """Yield each stage on his diagnosis that is written as clinical."""
    for item in chart.of("Condition"):
        if "stage" in item.resource and cancers.concerns_prostate(item) and not disproved(item):
            for summary in stage_summaries(item):
                texts = value_texts({"valueCodeableConcept": summary}, {})
                for stage in sorted(set(re.findall(r"\bcT([1-4])", " ".join(texts)))):
                    yield Claim(item, int(stage))


def _worst_cores(claims: list[Claim], found: Findings) -> list[Claim]:
    """A biopsy's score is that of its worst core. Scores of one specimen still have to agree."""

    def core(claim: Claim) -> str:
        return str([claim.item.resource.get(key) for key in ("specimen", "bodySite")])

    days = {observed(claim.item.resource).day for claim in claims}
    if len(days) != 1 or None in days or any(claim.doubt for claim in claims):
        return claims
    highest = max(claim.value for claim in claims)
    worst = {core(claim) for claim in claims if claim.value == highest}
    kept = []
    for claim in claims:
        if core(claim) in worst or claim.item.resource.keys().isdisjoint({"specimen", "bodySite"}):
            kept.append(claim)
        else:
            found.skip(claim.item, "Another core of the same biopsy has a higher score.")
    return kept


def _findings(chart: Chart) -> Iterator[_Finding]:
    for item in chart.of("Observation"):
        components = item.resource.get("component", ())
        parts = [(item.said, item.resource), *((meaning(c.get("code")), c) for c in components)]
        for said, part in parts:
            kind = next((_KINDS[code] for code in said.codes if code in _KINDS), None)
            heading = part is item.resource and (components or "hasMember" in part)
            if kind and not (heading and not any(value_texts(part, {}))):
                yield _Finding(item, kind, part)


def _scores(grades: list[_Finding]) -> list[Claim]:
    """Give every Gleason sum that is stated or implied, the stated ones first."""
    sums = [g.claim(terms.GLEASON_VALUES, _gleason) for g in grades if g.kind is terms.GLEASON]
    groups = [
        g.claim(terms.GLEASON_VALUES, _grade_group) for g in grades if g.kind is terms.GRADE_GROUP
    ]
    biopsies: dict[Span, tuple[list[Claim], list[Claim]]] = defaultdict(lambda: ([], []))
    for grade in grades:
        if grade.kind in (terms.PRIMARY_PATTERN, terms.SECONDARY_PATTERN):
            patterns = biopsies[observed(grade.item.resource)]
            second = grade.kind is terms.SECONDARY_PATTERN
            patterns[second].append(grade.claim(terms.PATTERN_VALUES, _pattern))
    stated = bool(sums or groups)
    for primary, secondary in biopsies.values():
        claims = primary + secondary
        single = all(len({claim.value for claim in part}) == 1 for part in (primary, secondary))
        if single and not any(claim.doubt for claim in claims):
            sums += [Claim(claim.item, primary[0].value + secondary[0].value) for claim in claims]
        elif not stated:
            sums.append(Claim(claims[0].item, doubt="is not one of a clear pair of patterns"))
    return sums + groups


def _same(one: int, other: int) -> bool:
    """Compare sums as far as a grade group can: it does not tell 9 from 10."""
    return one == other or min(one, other) >= 9


def _gleason(text: str) -> int:
    patterns = re.search(r"[1-5] ?\+ ?[1-5]( ?= ?\d+)?", text)
    stated = re.match(
        r"(?:gleason[ -](?:score|grade|sum)?:? ?|(?=7[ab]\b))(\d+)[ab]?\b(?! ?[-/])", text.lower()
    )
    return values.gleason(patterns[0] if patterns else stated[1] if stated else text)


def _grade_group(text: str) -> int:
    if "+" in text:
        return _gleason(text)
    named = re.search(r"(?:group|gruppe) ([1-5])\b", text.lower())
    return values.GLEASON_OF_GRADE_GROUP[values.grade_group(named[1] if named else text)]


def _pattern(text: str) -> int:
    if not (match := re.fullmatch(r"(?:gleason )?(?:pattern |muster )?([1-5])", text.lower())):
        raise ValueError(text)
    return int(match[1])


def _t_stage(text: str) -> int:
    named = re.search(
        r"\bc?T[1-4][a-c]?(?= \((?:qualifier|AJCC|UICC|finding))|\bcT[1-4][a-c]?$", text
    )
    return values.t_stage(named[0] if named else text)


def _positive(text: str) -> int:
    match = re.search(r"(?:\b[cpyr]*[nm]|^)([0-3x])(?![0-9])", text.lower())
    if not match:
        raise ValueError(text)
    return match[1] in "123"


def _spread(finding: _Finding) -> list[Claim]:
    if finding.kind is terms.STAGE_GROUP:
        texts = value_texts(finding.part, {})
        fourth = any(re.search(r"\b(IV|4)[ABC]?\b", text, re.I) for text in texts)
        return [Claim(finding.item, doubt="gives stage IV")] if fourth else []
    claim = finding.claim(terms.N_AND_M_VALUES, _positive)
    return [claim] if claim.doubt or claim.value else []
