"""The dose of radiotherapy and its fractions, from mCODE's or MII's extensions."""

import math
from collections.abc import Sequence

from app.ehr.record.chart import Item
from app.ehr.record.elements import flat_extensions
from app.ehr.record.findings import Claim, Findings
from app.ehr.record.shapes import Extension, Quantity
from app.reading import values

_PER_GRAY = {"gy": 1, "cgy": 100}


def read(courses: Sequence[Item], parts: Sequence[Item], found: Findings) -> None:
    """Settle the dose and fractions from the courses, or else from their parts."""
    doses = _doses(courses) or _doses(parts)
    found.settle("dose_gy", "the total dose", [dose for dose, _ in doses], agree=math.isclose)
    if "dose_gy" in found.values:
        found.settle("fractions", "the number of fractions", [n for _, n in doses if n])


def _named(extensions: Sequence[Extension], ending: str) -> list[Extension]:
    return [one for one in extensions if one.get("url", "").lower().endswith(ending)]


def _count(extensions: Sequence[Extension], ending: str) -> int | None:
    counts = (
        one.get("valueUnsignedInt") or one.get("valuePositiveInt") or one.get("valueInteger")
        for one in _named(extensions, ending)
    )
    return next(counts, None)


def _gray(quantity: Quantity) -> float:
    unit = (quantity.get("code") or quantity.get("unit", "")).lower()
    if unit not in _PER_GRAY or "comparator" in quantity:
        raise ValueError(unit)
    return values.number(str(quantity.get("value"))) / _PER_GRAY[unit]


def _doses(items: Sequence[Item]) -> list[tuple[Claim, Claim | None]]:
    doses: list[tuple[Claim, Claim | None]] = []
    for item in items:
        try:
            if delivered := _delivered(item.resource.get("extension", [])):
                gray, fractions = delivered
                doses.append((Claim(item, gray), Claim(item, fractions) if fractions else None))
        except (ValueError, ArithmeticError):
            doses.append((Claim(item, doubt="has a dose that is not a number of Gy or cGy"), None))
    return doses


def _delivered(extensions: Sequence[Extension]) -> tuple[float, int | None] | None:
    """Give the dose and fractions. Of several volumes the prostate's counts, or the highest."""
    volumes = []
    for volume in _named(extensions, "dose-delivered-to-volume"):
        parts = volume.get("extension", [])
        names = " ".join(part.get("valueReference", {}).get("display", "") for part in parts)
        count = _count(parts, "fractionsdelivered") or _count(extensions, "radiotherapy-sessions")
        volumes += [
            ("prostat" in names.lower(), _gray(dose.get("valueQuantity", {})), count or 0)
            for dose in _named(parts, "totaldosedelivered")
        ]
    if volumes:
        return max(volumes)[1:]
    flat = list(flat_extensions(extensions))
    totals, singles = (
        [_gray(one.get("valueQuantity", {})) for one in _named(flat, ending)]
        for ending in ("gesamtdosis", "einzeldosis")
    )
    if not totals:
        return None
    return max(totals), round(max(totals) / max(singles)) if singles else None
