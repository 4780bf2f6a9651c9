"""What in a record rules the model out. Silence is never turned into a no."""

from datetime import date, timedelta

from app.ehr.record import terms
from app.ehr.record.cancer import Cancers, disproved, verification
from app.ehr.record.chart import MEDICATIONS, Chart, Item
from app.ehr.record.elements import Meaning, Term, meaning, start_and_end
from app.ehr.record.findings import Claim, Findings, Use
from app.ehr.record.radiotherapy import described, irradiates, target
from app.ehr.record.shapes import Concept
from app.ehr.record.tumour import Signs, stage_summaries
from app.prediction.eligibility import INHIBITOR

_LONGEST_INITIAL_ADT = timedelta(days=3 * 366)
_LABELS = {
    "prostatectomy": "whether the prostate was removed",
    "brachytherapy": "whether he had brachytherapy",
    "initial_adt": "hormone therapy with radiotherapy",
    "salvage_adt": "hormone therapy since radiotherapy",
    "spread": "whether the cancer has spread",
    "recurred": "whether the cancer has recurred",
}


def read(chart: Chart, cancers: Cancers, found: Findings, signs: Signs) -> date | None:
    """Answer yes where the record does, and give the day on which hormone therapy began."""
    hormones: list[Item] = []
    for item in chart.of("Procedure", "Condition"):
        said = described(item)
        given = _history(item, said, cancers, found)
        if (given or said in terms.ADT) and disproved(item):
            found.skip(item, "It is marked as not done, refuted or entered in error.")
            continue
        for name, claim in given:
            signs[name].append(claim)
        if said in terms.ADT:
            hormones.append(item)
    hormones += _medications(chart, found, signs)
    _place(hormones, found, signs)

    for name, label in _LABELS.items():
        firm = [claim for claim in signs[name] if not claim.doubt]
        found.settle(name, label, firm or signs[name])
    starts = (start_and_end(item.resource)[0].day for item in hormones)
    return min((day for day in starts if day), default=None)


def _history(
    item: Item, said: Meaning, cancers: Cancers, found: Findings
) -> list[tuple[str, Claim]]:
    """List the questions that a Procedure or a Condition bears on."""
    unsure = verification(item) & {"unconfirmed", "provisional", "differential"}
    yes = Claim(item, doubt="is not confirmed") if unsure else Claim(item, True)
    rules: list[tuple[str, Term, Claim]] = [
        ("prostatectomy", terms.PROSTATECTOMY, yes),
        ("prostatectomy", terms.ABSENT_ORGAN, Claim(item, doubt="records a removed organ")),
        ("salvage_adt", terms.ORCHIECTOMY, Claim(item, doubt="may be surgical castration")),
        ("salvage_adt", terms.CASTRATION_RESISTANCE, yes),
    ]
    given = [(name, claim) for name, term, claim in rules if said in term]
    if said in terms.BRACHYTHERAPY and cancers.concerns_prostate(item) is not False:
        given.append(("brachytherapy", yes))
    if item.resource["resourceType"] == "Procedure":
        later = start_and_end(item.resource)[1].last > found.values.get(
            "radiotherapy_end", date.max
        )
        if later and said in terms.ABLATION and cancers.concerns_prostate(item):
            given.append(("recurred", Claim(item, doubt="may be salvage treatment")))
        if irradiates(item):
            site, his = target(item), cancers.concerns_prostate(item)
            if site in terms.PROSTATE_BED and his is not False:
                given.append(("prostatectomy", Claim(item, doubt="is radiotherapy after surgery")))
            if later and his is False and (site in terms.BONE or said in terms.PALLIATIVE):
                given.append(("spread", Claim(item, doubt="may have treated a metastasis")))
        return given
    staged = meaning(item.resource.get("code"), stage_summaries(item))
    if staged in terms.ADVANCED_STAGE and cancers.concerns_prostate(item):
        given.append(("spread", Claim(item, doubt="gives N1, M1 or stage IV")))
    if said in terms.METASTASIS:
        whose = Claim(item, doubt="is a metastasis of one of his cancers")
        given.append(("spread", whose if cancers.other and said not in terms.PROSTATE else yes))
    status = meaning(item.resource.get("clinicalStatus"))
    returned = said in terms.RECURRENCE or {"|recurrence", "|relapse"} & set(status.codes)
    tumour = said in terms.CANCER or said in terms.LOCAL_RECURRENCE
    if returned and tumour and cancers.concerns_prostate(item):
        given.append(("recurred", Claim(item, doubt="calls the cancer recurrent")))
    return given


def _medications(chart: Chart, found: Findings, signs: Signs) -> list[Item]:
    hormones, nameless = [], 0
    for item in chart.of(*MEDICATIONS):
        drug = _drug(chart, item)
        if disproved(item):
            if drug in terms.ADT or drug in terms.INHIBITOR:
                found.skip(item, "It is marked as not given.")
        elif drug in terms.ADT:
            hormones.append(item)
        elif drug in terms.FOR_ADVANCED_CANCER:
            signs["spread"].append(Claim(item, doubt="is a drug for cancer that has spread"))
        elif drug in terms.INHIBITOR:
            if found.supplied.get(INHIBITOR.field) is False and item.status != "active":
                found.skip(item, f"The supplied {INHIBITOR.field} was used.")
            else:
                found.values[INHIBITOR.field] = True
                found.used.append(Use(INHIBITOR.field, "True", item))
        elif not drug:
            signs["salvage_adt"].append(Claim(item, doubt="is for a Medication that was not sent"))
        elif not drug.words and not any(code.startswith("atc|") for code in drug.codes):
            found.skip(item, "It has a code that is not known here, and no name.")
            nameless += 1
    if nameless and "salvage_adt" not in found.supplied:
        message = f"Medications with no name ({nameless}) could not be checked for hormone therapy."
        found.warn("medication_not_identified", message)
    return hormones


def _drug(chart: Chart, item: Item) -> Meaning:
    reference = item.resource.get("medicationReference", {})
    concepts: list[Concept | None] = [
        item.resource.get("medicationCodeableConcept"),
        {"text": reference.get("display", "")},
    ]
    if medication := chart.resolve(item, reference):
        parts = medication.resource.get("ingredient", [])
        concepts += [medication.resource.get("code")]
        concepts += [part.get("itemCodeableConcept") for part in parts]
    return meaning(*concepts)


def _place(hormones: list[Item], found: Findings, signs: Signs) -> None:
    """Tell hormones given with radiotherapy from those given since."""
    ended: date | None = found.values.get("radiotherapy_end")
    timed = [(item, *start_and_end(item.resource)) for item in hormones]
    initial = found.supplied.get("initial_adt") or any(
        ended and start.last <= ended for _, start, _ in timed
    )
    for item, start, end in timed:
        if item.status == "intended" or item.resource.get("intent") in ("proposal", "plan"):
            signs["salvage_adt"].append(Claim(item, doubt="is planned hormone therapy"))
        elif ended and start.last <= ended:
            signs["initial_adt"].append(Claim(item, True))
            if end.first - ended > _LONGEST_INITIAL_ADT or item.status == "active":
                signs["salvage_adt"].append(Claim(item, doubt="is hormone therapy that went on"))
        elif ended and start.first - ended > (_LONGEST_INITIAL_ADT if initial else timedelta()):
            signs["salvage_adt"].append(Claim(item, True))
        elif found.supplied.get("salvage_adt") is False:
            signs["initial_adt"].append(Claim(item, True))
        else:
            doubt = "is hormone therapy, given either with radiotherapy or since"
            signs["salvage_adt"].append(Claim(item, doubt=doubt))
