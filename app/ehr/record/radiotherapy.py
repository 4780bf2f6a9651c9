"""The course of radiotherapy: which procedures make it up, and when it ended."""

from collections.abc import Iterator
from datetime import date, timedelta

from app.ehr.record import dose, terms
from app.ehr.record.cancer import Cancers, disproved
from app.ehr.record.chart import Chart, Item
from app.ehr.record.elements import Meaning, flat_extensions, meaning, start_and_end
from app.ehr.record.findings import Claim, Findings
from app.ehr.record.shapes import Concept

_USUAL_COURSE = timedelta(weeks=8)
_LONGEST_COURSE = timedelta(weeks=16)


def read(chart: Chart, cancers: Cancers, found: Findings) -> date | None:
    """Settle the end and dose, and give the day on which the course began."""
    procedures = list(_procedures(chart, cancers, found))
    found.irradiated = bool(procedures) or (
        cancers.prostate
        and any(
            (item.said in terms.PAST_RADIOTHERAPY or item.said in terms.BRACHYTHERAPY)
            and not disproved(item)
            for item in chart.of("Condition")
        )
    )
    found.treated_by = min(
        (start_and_end(item.resource)[1].last for item in procedures), default=date.max
    )
    over = found.irradiated and all(item.status == "completed" for item in procedures)
    if over and found.treated_by == date.max:
        found.treated_by = date.min
    beams = [item for item in procedures if described(item) not in terms.BRACHYTHERAPY]
    known = set(beams)
    courses = [
        item
        for item in beams
        if known.isdisjoint(chart.resolve(item, whole) for whole in item.resource.get("partOf", []))
    ]
    courses = _outermost(courses, found)
    claims = [_end(item, cancers) for item in courses]
    found.settle("radiotherapy_end", "the end of prostate radiotherapy", claims, required=True)
    end: date | None = found.values.get("radiotherapy_end")
    for item in beams:
        if described(item) in terms.PALLIATIVE:
            message = f"{item.name} was palliative. This model is for treatment meant to cure."
            found.refuse("palliative_radiotherapy", None, message)
        elif end and len(beams) > 1 and max(t.first for t in start_and_end(item.resource)) > end:
            message = f"{item.name} is radiotherapy after {end}. This model is for a single course."
            found.refuse("further_radiotherapy", None, message)

    dose.read(courses, [item for item in beams if "partOf" in item.resource], found)
    if end is None:
        return None
    if "radiotherapy_end" not in found.supplied and not any(
        "performedPeriod" in item.resource for item in courses
    ):
        message = f"The radiotherapy has a single date, {end}, which was taken as its last day."
        found.warn("radiotherapy_single_date", message)
    starts = [start_and_end(item.resource)[0].day for item in beams]
    return min((day for day in starts if day and day < end), default=end - _USUAL_COURSE)


def described(item: Item) -> Meaning:
    """Give all that a Procedure says of its kind, its modality and its intent."""
    extensions = flat_extensions(item.resource.get("extension", []))
    concepts = (extension.get("valueCodeableConcept") for extension in extensions)
    return meaning(item.resource.get("code"), *concepts)


def target(item: Item) -> Meaning:
    """Give all that a Procedure says of what was irradiated."""
    volumes = (
        one.get("valueReference", {}) for one in flat_extensions(item.resource.get("extension", []))
    )
    names: list[Concept] = [{"text": volume.get("display", "")} for volume in volumes]
    return meaning(item.resource.get("code"), item.resource.get("bodySite"), names)


def _outermost(items: list[Item], found: Findings) -> list[Item]:
    """Leave out the sessions and phases that lie within the longest course, if it was completed."""
    days = {item: [when.day for when in start_and_end(item.resource)] for item in items}
    dated = {item: (a, b) for item, (a, b) in days.items() if a and b and b - a <= _LONGEST_COURSE}
    whole = max(dated, key=lambda item: dated[item][1] - dated[item][0], default=None)
    if whole is None or whole.status != "completed":
        return items
    start, end = dated[whole]
    parts = [
        item for item, (a, b) in dated.items() if start <= a <= b <= end and b - a < end - start
    ]
    for item in parts:
        found.skip(item, f"It lies within the course {whole.name}.")
    inside = set(parts)
    return [item for item in items if item not in inside]


def irradiates(item: Item) -> bool:
    """Tell whether a Procedure is radiotherapy of any kind."""
    said = item.said or meaning(item.resource.get("category"))
    return said in terms.RADIOTHERAPY or item.said in terms.BRACHYTHERAPY


def _procedures(chart: Chart, cancers: Cancers, found: Findings) -> Iterator[Item]:
    for item in filter(irradiates, chart.of("Procedure")):
        his = cancers.concerns_prostate(item)
        if disproved(item):
            found.skip(item, f"Its status is {item.status}.")
        elif his is False:
            found.skip(item, "It is radiotherapy for something other than prostate cancer.")
        elif his is None and not cancers.prostate:
            found.skip(item, "Nothing shows that it was for prostate cancer.")
        else:
            yield item


def _end(item: Item, cancers: Cancers) -> Claim:
    if item.status != "completed":
        return Claim(item, doubt=f"has the status {item.status}, not completed")
    site = meaning(item.resource.get("bodySite"))
    unknown_site = site and site not in terms.PELVIS
    if (cancers.other or unknown_site) and not cancers.concerns_prostate(item):
        return Claim(item, doubt="does not show that it treated the prostate")
    day = start_and_end(item.resource)[1].day
    return Claim(item, day) if day else Claim(item, doubt="has no exact last day")
