"""Records as EHRs really write them: harmless mess gets its number, and nothing grave is missed."""

import pytest

from tests.ehr.records import (
    ICD,
    ask,
    cards,
    causes,
    coded,
    drug,
    hook,
    observation,
    percent,
    psa,
    record,
    resource,
)

DAY = "2024-01-09"


def procedure(text, day, **elements):
    done = {"status": "completed", "code": {"text": text}, "performedDateTime": day}
    return resource("Procedure", **done | elements)


def condition(text, **elements):
    return resource("Condition", code={"text": text}, **elements)


def staged(text):
    return condition("Prostate cancer", stage=[{"summary": {"text": text}}])


def core(score, specimen, day="2021-07-01"):
    return observation("35266-6", day, valueString=score, specimen={"reference": specimen})


def valued(code, display):
    return {"valueCodeableConcept": {"coding": [{"code": code, "display": display}]}}


def irradiated(text):
    return record(course={"code": {"text": text}})


SAME = {
    "external beam": irradiated("External beam radiation"),
    "protons": irradiated("Proton beam therapy"),
    "German": irradiated("Perkutane Bestrahlung"),
    "CPT": record(course={"code": coded("77385", "http://www.ama-assn.org/go/cpt")}),
    "a session": record(procedure("IMRT", "2021-10-01")),
    "markers": record(procedure("Placement of markers for radiation therapy", "2021-08-01")),
    "gold markers": record(procedure("Gold seed implantation", "2021-08-01")),
    "a visit": record(procedure("Radiotherapy follow-up", "2022-08-01")),
    "a local code for T": record(**{"clinical-t": valued("1", "AJCC cT3a")}),
    "T on the diagnosis": record(staged("cT3a cN0 cM0"), without=["clinical-t"]),
    "a local code for the stage": record(observation("21908-9", DAY, **valued("4", "Stage IIB"))),
    "cores": record(core("7a", "Specimen/1"), core("4+4", "Specimen/2"), without=["gleason"]),
    "skin cancer": record(
        condition("Squamous cell carcinoma of skin"), course={"reasonReference": [], "bodySite": []}
    ),
    "his father": record(condition("Family history of metastatic prostate cancer")),
    "no spread": record(condition("Prostate cancer with no evidence of distant metastasis")),
    "no recurrence": record(condition("Prostate cancer, no evidence of recurrence")),
    "thyroid": record(condition("Thyroid hormone therapy")),
    "kidneys": record(condition("Chronic kidney disease stage 4")),
}


@pytest.mark.parametrize("document", SAME.values(), ids=SAME)
def test_harmless_mess_changes_nothing(client, document):
    assert percent(ask(client, document)) == percent(ask(client, record()))


SPREAD, SURGERY = ("unclear_data", "spread"), ("unclear_data", "prostatectomy")
GRAVE = {
    "https LOINC": (
        record(psa(DAY, 90, code=coded("2857-1", "https://loinc.org/"))),
        ("psa_rising_beyond_model", "psa"),
    ),
    "no system": (record(psa(DAY, code={"coding": [{"code": "2857-1"}]})), ("doubtful_psa", "psa")),
    "prostatic": (
        record(psa(DAY, code={"text": "Prostatic specific antigen"})),
        ("doubtful_psa", "psa"),
    ),
    "ICD by OID": (
        record(resource("Condition", code=coded("C79.51", "urn:oid:2.16.840.1.113883.6.90"))),
        ("spread", "spread"),
    ),
    "prostate bed": (record(course={"bodySite": [{"text": "Prostate bed"}]}), SURGERY),
    "salvage radiotherapy": (irradiated("Salvage radiotherapy"), SURGERY),
    "RALP": (record(procedure("RALP", "2020-01-01")), ("prostatectomy", "prostatectomy")),
    "spine": (record(procedure("SBRT", "2023-06-01", bodySite=[{"text": "Spine"}])), SPREAD),
    "M1 on the diagnosis": (record(staged("cT3aN0M1b")), SPREAD),
    "N1 in its name": (record(condition("Prostate cancer cT3 N1 M0")), SPREAD),
    "mHSPC": (record(condition("mHSPC")), ("spread", "spread")),
    "an unrelated no": (record(condition("No pain despite metastases")), ("spread", "spread")),
    "docetaxel": (record(drug("Docetaxel", "2023-01-01")), SPREAD),
    "local recurrence": (record(condition("Lokalrezidiv Prostata")), ("unclear_data", "recurred")),
    "ADT as billed": (
        record(
            procedure(
                "", "2023-01-01", code=coded("J9217", "https://cms.example/HCPCSReleaseCodes")
            )
        ),
        ("salvage_adt", "salvage_adt"),
    ),
    "two scores for one core": (
        record(core("6", "Specimen/1"), core("8", "Specimen/1"), without=["gleason"]),
        ("conflicting_data", "gleason"),
    ),
    "two biopsies": (
        record(core("9", "Specimen/1", "2019-01-01"), core("8", "Specimen/2"), without=["gleason"]),
        ("conflicting_data", "gleason"),
    ),
}


@pytest.mark.parametrize(("document", "cause"), GRAVE.values(), ids=GRAVE)
def test_what_could_make_the_risk_too_low_is_noticed(client, document, cause):
    assert causes(ask(client, document))[0] == cause


def test_a_rise_after_undated_radiotherapy_is_a_warning(local):
    history = resource("Condition", code=coded("Z92.3", ICD))
    [steady] = cards(local, hook(record(history, without=["course"])))
    [rising] = cards(local, hook(record(history, psa(DAY), without=["course"])))
    assert (steady["indicator"], rising["indicator"]) == ("info", "warning")
    assert "supply" not in steady["detail"].lower()
