import json

import pytest

from tests.ehr.records import (
    AS_OF,
    ATC,
    ICD,
    PREDICT,
    SNOMED,
    ask,
    bundle,
    causes,
    coded,
    drug,
    example,
    notices,
    observation,
    parameters,
    percent,
    psa,
    record,
    resource,
    valid,
)
from tests.support import requests
from tests.support.running import ROOT

SHARED = ROOT.parent / "shared/examples/fhir"
COURSE = next(e["resource"] for e in example()["entry"] if e["resource"]["id"] == "course")


def by_json(client, **changes):
    request = requests.example(**{"fractions": 37, "age": 69} | changes)
    answer = client.post("/api/v1/predictions", json=request).json()
    return pytest.approx(100 * answer["recurrence"]["probability"])


def test_the_german_record_is_read(client):
    tests = [("2022-08-09", 1.9), ("2023-02-14", 0.62), ("2023-08-22", 0.24), ("2024-01-09", 0.1)]
    history = [{"date": day, "value": v, "below_limit": v == 0.1} for day, v in tests]
    answer = ask(client, example("german"))
    facts = {"baseline_psa": 8.6, "t_stage": 2, "gleason": 7, "dose_gy": 60, "fractions": 20}
    assert percent(answer) == by_json(
        client, radiotherapy_end="2022-05-03", age=72, psa=history, **facts
    )
    assert "psa_unit_assumed" in notices(answer, "warning")


def test_it_lists_what_it_used_and_passed_over(client):
    answer = ask(client, example(), spread=False)
    rows = {"used": [], "passed-over": []}
    for extension in answer["extension"]:
        parts = [list(part.values())[1] for part in extension.get("extension", [])]
        rows.get(extension["url"].rpartition("/")[2], []).append(parts)
    for field, value in ("dose_gy", "74.0"), ("fractions", "37"):
        assert [field, value, {"reference": "Procedure/course"}] in rows["used"]
    assert ["age", "69", {"reference": "Patient/us-1"}] in rows["used"]
    assert {source["reference"]: reason for reason, source in rows["passed-over"]} == {
        "Observation/psa-screening": "It is not the baseline PSA.",
        "Observation/psa-free": "It is not total PSA in blood.",
        "Observation/psa-wrong-tube": "Its status is entered-in-error.",
    }
    assert {"reference": "Observation/psa-5"} in answer["basis"]
    assert "salvage_adt" in notices(answer, "assumption")
    assert "spread" not in notices(answer, "assumption")


DAY = "2024-01-09"
DOUBTFUL = {
    "preliminary": psa(DAY, status="preliminary"),
    "higher on the day of a final one": psa("2024-01-08", status="preliminary"),
    "odd unit": psa(DAY, unit="nmol/L"),
    "unit against code": psa(DAY, valueQuantity={"value": 9, "code": "ng/mL", "unit": "ng/dL"}),
    "above a limit": psa(DAY, valueQuantity={"value": 100, "comparator": ">"}),
    "words": psa(DAY, valueQuantity=None, valueString="see note"),
    "thousands or decimals": psa(DAY, valueQuantity=None, valueString="1,234"),
    "no value": psa(DAY, valueQuantity=None),
    "negative": psa(DAY, -1),
    "month only": psa("2024-01"),
    "no date": psa(None, issued="2020-01-01T00:00:00Z"),
    "local code": psa(DAY, code={"text": "PSA"}),
    "other units code": psa(DAY, code=coded("19195-7")),
    "panel alone": observation("53764-7", DAY, hasMember=[{"reference": "Observation/gone"}]),
}


@pytest.mark.parametrize("latest", DOUBTFUL.values(), ids=DOUBTFUL)
def test_doubt_about_the_latest_psa_gives_no_number(client, latest):
    assert causes(ask(client, record(latest))) == [("doubtful_psa", "psa")]


def test_doubt_about_an_older_psa_is_a_warning(client):
    answer = ask(client, record(psa("2022-05")))
    assert percent(answer) == by_json(client)
    assert "psa_not_used" in notices(answer, "warning")


def test_the_caller_can_supply_the_psa_that_is_in_doubt(client):
    body = parameters(record(psa("2024-01-08", unit="?"), without=["psa-5"]), as_of=AS_OF)
    parts = [{"name": "date", "valueDate": "2024-01-08"}, {"name": "value", "valueDecimal": 1.6}]
    body["parameter"].append({"name": "psa", "part": parts})
    assert percent(valid(client.post(PREDICT, json=body))) == by_json(client)


LAST = psa("2024-01-08", 1.6)
SAME = {
    "component": observation("53764-7", "2024-01-08", component=[LAST]),
    "contained": observation(
        "53764-7", "2024-01-08", contained=[LAST], hasMember=[{"reference": "#added"}]
    ),
    "period": psa(None, 1.6, effectivePeriod={"start": "2024-01-08T23:00:00Z"}),
    "nested bundle": bundle([LAST, LAST]),
    "absolute subject": LAST | {"subject": {"reference": "https://a.example/Patient/us-1"}},
    "radiotherapy elsewhere": bundle(
        [
            LAST,
            COURSE
            | {
                "id": "lung",
                "reasonReference": [],
                "bodySite": [{"text": "Lung"}],
                "performedPeriod": {"end": "2023-03-01"},
            },
        ]
    ),
    "no exclusions": bundle(
        [
            LAST,
            drug("Leuprolide", "2023-01-01", status="cancelled"),
            resource("Procedure", code={"text": "Transurethral prostatectomy"}),
            resource("Condition", code={"text": "Non-metastatic prostate cancer"}),
            resource("Condition", code=coded("C79.51", ICD), verificationStatus=coded("refuted")),
            observation("21899-0", "2021-07-01", valueString="pT4"),
            observation("12841-3", DAY, valueQuantity={"value": 11, "unit": "%"}),
        ]
    ),
}


@pytest.mark.parametrize("added", SAME.values(), ids=SAME)
def test_other_ways_to_write_the_same_man(client, added):
    assert percent(ask(client, record(added, without=["psa-5"]))) == by_json(client)


def by_reference(**elements):
    pointer = {"medicationCodeableConcept": None, "medicationReference": {"reference": "#m"}}
    return drug("", "2023-01-01", **pointer, **elements)


MEDICATION = {"resourceType": "Medication", "id": "m", "code": coded("L02AE02", ATC)}
LATER = COURSE | {"id": "again", "performedPeriod": {"start": "2023-03-01", "end": "2023-04-01"}}
UNLINKED = {"reasonReference": [], "bodySite": []}
OTHER_CANCER = resource("Condition", code=coded("C20", ICD))
REFUSED = [
    (record(OTHER_CANCER, course=UNLINKED), "unclear_data", "radiotherapy_end"),
    (
        record(course=UNLINKED | {"bodySite": [coded("1", SNOMED)]}),
        "unclear_data",
        "radiotherapy_end",
    ),
    (record(drug("Orgovyx 120 mg", "2023-05-01")), "salvage_adt", "salvage_adt"),
    (record(by_reference(contained=[MEDICATION])), "salvage_adt", "salvage_adt"),
    (record(by_reference()), "unclear_data", "salvage_adt"),
    (record(drug("Bicalutamid", None)), "unclear_data", "salvage_adt"),
    (record(drug("Zoladex", "2021-07-01")), "initial_adt", "initial_adt"),
    (record(resource("Procedure", code=coded("90470006", SNOMED))), *["prostatectomy"] * 2),
    (record(resource("Procedure", code=coded("169359004", SNOMED))), *["brachytherapy"] * 2),
    (record(resource("Condition", code=coded("C79.51", ICD))), "spread", "spread"),
    (record(observation("21906-3", "2021-07-06", valueString="cN1")), "spread", "spread"),
    (record(observation("35266-6", "2023-06-01", valueInteger=8)), "unclear_data", "recurred"),
    (record(observation("35266-6", "2021-06-01", valueInteger=6)), "conflicting_data", "gleason"),
    (record(LATER), "conflicting_data", "radiotherapy_end"),
    (record(course={"status": "in-progress"}), "unclear_data", "radiotherapy_end"),
    (record(course={"performedPeriod": {"end": "2021-10"}}), "unclear_data", "radiotherapy_end"),
    (record(psa("2021-08-01", unit="?")), "unclear_data", "baseline_psa"),
    (record(without=["psa-baseline"]), "missing_field", "baseline_psa"),
    (record(without=["clinical-t"]), "missing_field", "t_stage"),
    (record(without=["course"]), "missing_field", "radiotherapy_end"),
    (record(psa(DAY, 90)), "psa_rising_beyond_model", "psa"),
    (record(**{"us-1": {"deceasedBoolean": True}}), "deceased", None),
    (record({"resourceType": "Patient", "id": "2"}), "several_patients", None),
    (record(psa(DAY, subject={"reference": "Patient/2"})), "several_patients", None),
    (record(psa(DAY, subject={"identifier": {"value": "2"}})), "several_patients", None),
    (record() | {"link": [{"relation": "next"}]}, "paged_data", None),
    (record() | {"total": 99}, "paged_data", None),
    (record(bundle([]) | {"entry": [{"response": {"status": "403"}}]}), "incomplete_data", None),
    (record(psa(DAY, code={"coding": {"code": "2857-1"}})), "invalid_structure", None),
]


@pytest.mark.parametrize(("document", "code", "field"), REFUSED)
def test_a_refusal_names_its_cause(client, document, code, field):
    assert causes(ask(client, document))[0] == (code, field)


def test_supplied_values_fill_gaps_and_decide_doubts_but_never_overrule(client):
    gaps = record(without=["clinical-t", "course", "gleason"])
    given = {"t_stage": "T3", "radiotherapy_end": "2021-10-15", "grade_group": 4, "dose_gy": 74}
    assert percent(ask(client, gaps, **given)) == by_json(client, fractions=None)
    two_scores = record(observation("35266-6", "2021-06-01", valueInteger=6))
    assert percent(ask(client, two_scores, gleason="4+4")) == by_json(client)
    assert causes(ask(client, record(), gleason=6)) == [("conflicting_data", "gleason")]
    treated = record(drug("Lupron", "2023-05-01"))
    assert causes(ask(client, treated, salvage_adt=False)) == [("conflicting_data", "salvage_adt")]
    twice = ask(client, record(LATER), radiotherapy_end="2021-10-15")
    assert causes(twice) == [("further_radiotherapy", None)]
    assert causes(ask(client, record(), salvageAdt=True)) == [("unknown_field", None)]


def test_finasteride_is_a_warning(client):
    answer = ask(client, record(drug("Finasteride 5 mg", "2022-01-01")))
    assert "five_alpha_reductase_inhibitor" in notices(answer, "warning")
    assert any("halve PSA" in note["text"] for note in answer["note"])


@pytest.mark.skipif(not SHARED.is_dir(), reason="the public examples are not here")
def test_public_mii_examples_are_read(client):
    resources = [json.loads(path.read_bytes()) for path in SHARED.glob("mii-*.json")]
    outcome = ask(client, bundle(resources), t_stage="T2", as_of="2022-06-01")
    assert causes(outcome) == [("dose_out_of_range", "dose_gy")]
    assert "50.0 Gy" in outcome["issue"][0]["details"]["text"]
