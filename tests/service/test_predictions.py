import datetime
import random

import pytest

from tests.support.requests import example, series, settled

URL = "/api/v1/predictions"
TESTS = example()["psa"]


def answer(client, request):
    response = client.post(URL, json=request)
    assert response.status_code == 200, response.text
    return response.json()


def codes(entries):
    return [entry["code"] for entry in entries]


def test_the_example_gets_a_whole_result(client):
    result = answer(client, example(id="a-1"))
    risk, treated = result["recurrence"], result["recurrence_with_salvage_adt"]
    assert (result["id"], result["as_of"], result["last_psa_date"]) == (
        "a-1",
        "2024-01-10",
        "2024-01-08",
    )
    assert 0 < risk["lower"] < risk["probability"] < risk["upper"] < 1
    assert 0.15 < treated["probability"] / risk["probability"] < 0.4
    curve = [point["probability"] for point in risk["curve"]]
    assert curve == sorted(curve)
    assert (curve[0], curve[-1], risk["curve"][-1]["date"]) == (
        0,
        risk["probability"],
        "2027-01-10",
    )
    assert all(0 <= p["lower"] < p["median"] < p["upper"] for p in result["psa_forecast"])


def test_it_says_what_it_assumes_and_that_the_model_is_simulated(client):
    result = answer(client, example(spread=False))
    assert {"stays_untreated", "no_other_death", "fractions", "prostatectomy"} < set(
        codes(result["assumptions"])
    )
    assert "spread" not in codes(result["assumptions"])
    assert result["model"]["training_data"] == "simulated"
    assert "simulated data based on published estimates" in result["warnings"][0]["message"]
    assert "not validated" in result["warnings"][0]["message"]


def test_the_answer_is_the_same_repeated_shuffled_doubled_or_batched(client):
    alone = answer(client, example())
    shuffled = example(psa=random.Random(0).sample(TESTS, len(TESTS)))
    assert answer(client, example()) == answer(client, shuffled) == alone
    assert answer(client, example(psa=TESTS * 2)) == alone
    patients = [series(settled(9)), example(id="x", t_stage="T9"), 7, example()]
    results = client.post(f"{URL}/batch", json={"patients": patients}).json()["results"]
    assert results[3] == alone
    assert (results[1]["id"], results[1]["errors"][0]["field"]) == ("x", "t_stage")
    assert codes(results[2]["errors"]) == ["invalid_value"]


@pytest.mark.parametrize(
    "spelling",
    [
        {"t_stage": "cT3a"},
        {"t_stage": 3},
        {"gleason": "4 + 4"},
        {"gleason": None, "grade_group": 4},
        {"as_of": "2024-01-10T23:30:00-11:00"},
    ],
)
def test_other_spellings_give_the_same_risk(client, spelling):
    assert answer(client, example(**spelling)) == answer(client, example())


def test_a_limit_is_not_a_value_and_zero_is_a_limit(client):
    def risk(**last):
        return answer(client, example(psa=[{"date": "2023-12-01", **last}]))["recurrence"]

    assert risk(value=0) == risk(value=0.1, below_limit=True)
    assert risk(value=2, below_limit=True)["probability"] < risk(value=2)["probability"]


def test_with_no_psa_on_the_last_day_of_radiotherapy_it_forecasts_from_baseline(client):
    result = answer(client, example(psa=[], as_of="2021-10-15"))
    assert "no_psa" in codes(result["warnings"])
    assert result["last_psa_date"] is None
    assert result["psa_forecast"][-1]["date"] > "2025"


def test_today_is_the_default_with_a_day_of_tolerance(client):
    today = datetime.date.today()
    tomorrow = str(today + datetime.timedelta(1))
    request = example(radiotherapy_end=str(today - datetime.timedelta(200)), as_of=None, psa=[])
    assert answer(client, request)["as_of"] == str(today)
    assert answer(client, request | {"psa": [{"date": tomorrow, "value": 2}]})["as_of"] == tomorrow


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"as_of": "2025-02-01"}, "stale_psa"),
        ({"baseline_psa": 90, "psa": []}, "outside_training_range"),
        ({"horizon_years": 14}, "beyond_followup"),
        ({"five_alpha_reductase_inhibitor": True}, "five_alpha_reductase_inhibitor"),
        ({"psa": [*TESTS, {"date": "2024-01-08", "value": 1.5}]}, "psa_same_day"),
        ({"psa": [*TESTS, {"date": "2021-06-01", "value": 10}]}, "psa_before_radiotherapy_end"),
        (series([2, 1, 1.1, 1.6, 2.3, 3]), "phoenix_met"),
    ],
)
def test_warnings(client, change, code):
    assert code in codes(answer(client, example(**change))["warnings"])


def test_of_two_values_on_one_day_the_higher_is_used(client):
    both = example(psa=[*TESTS, {"date": "2024-01-08", "value": 1.5}])
    assert answer(client, both)["recurrence"] == answer(client, example())["recurrence"]


EXCLUSIONS = ["initial_adt", "salvage_adt", "prostatectomy", "spread", "recurred", "brachytherapy"]


@pytest.mark.parametrize(
    ("change", "code", "field"),
    [
        *(({name: True}, name, name) for name in EXCLUSIONS),
        ({"dose_gy": 36.25, "fractions": 5}, "dose_out_of_range", "dose_gy"),
        ({"dose_gy": 50}, "dose_out_of_range", "dose_gy"),
        ({"dose_gy": None, "fractions": 20}, "missing_field", "dose_gy"),
        ({"as_of": "2026-02-01"}, "stale_psa", "psa"),
        ({"baseline_psa": 900}, "outside_training_range", "baseline_psa"),
        ({"horizon_years": 25}, "beyond_followup", "horizon_years"),
        ({"as_of": "2023-12-31"}, "psa_after_as_of", "psa.4.date"),
        ({"as_of": "2999-01-01"}, "date_in_future", "as_of"),
        ({"radiotherapy_end": "2024-06-01"}, "radiotherapy_not_ended", "radiotherapy_end"),
        ({"gleason": 4}, "invalid_value", "gleason"),
        ({"gleason": None}, "missing_field", "gleason"),
        ({"grade_group": 1}, "invalid_value", "grade_group"),
        ({"t_stage": "pT3"}, "invalid_value", "t_stage"),
        ({"t_stage": "T3N1"}, "invalid_value", "t_stage"),
        ({"baseline_psa": True}, "invalid_value", "baseline_psa"),
        ({"as_of": "10/01/2024"}, "invalid_value", "as_of"),
        ({"psa": [{"date": "2023-01-01", "value": -1}]}, "invalid_value", "psa.0.value"),
        ({"psa": TESTS * 101}, "too_many_items", "psa"),
        ({"psa": None}, "missing_field", "psa"),
        ({"prostatectomie": True}, "unknown_field", "prostatectomie"),
        (series([*settled(12), 30]), "psa_rising_beyond_model", "psa"),
    ],
)
def test_refusals_carry_a_code_a_field_and_no_number(client, change, code, field):
    response = client.post(URL, json=example(**change))
    assert response.status_code == 422
    assert list(response.json()) == ["errors"]
    assert (code, field) in [(e["code"], e["field"]) for e in response.json()["errors"]]


@pytest.mark.parametrize(
    "body", [b"", b"{", b"[]", b'{"baseline_psa": NaN}', b"[" * 5000, b"\xff", b'{"\\ud800": 1}']
)
def test_what_is_not_a_json_object_is_refused(client, body):
    response = client.post(URL, content=body, headers={"Content-Type": "application/json"})
    assert (response.status_code, codes(response.json()["errors"])) == (422, ["invalid_json"])


def test_a_batch_past_the_limit_is_refused(client):
    response = client.post(f"{URL}/batch", json={"patients": [{}] * 1001})
    assert codes(response.json()["errors"]) == ["too_many_items"]


def test_a_normal_range_given_as_his_latest_result_gets_no_risk(client):
    man = series([*settled(8), 4])
    man["psa"][-1]["below_limit"] = True
    assert codes(client.post(URL, json=man).json()["errors"]) == ["psa_limit_too_high"]


def test_a_number_out_of_range_is_refused_in_plain_words(client):
    (error,) = client.post(URL, json=example(age=1950)).json()["errors"]
    assert error["message"] == "This must be less than or equal to 110."


def test_sections_count_towards_the_limit_of_a_batch(client):
    man = series(settled(40), months=3, include=["risk_history", "next_test"])
    response = client.post(f"{URL}/batch", json={"patients": [man] * 46})
    assert (response.status_code, codes(response.json()["errors"])) == (422, ["too_many_items"])
    results = client.post(f"{URL}/batch", json={"patients": [man, {"include": 7}]}).json()
    assert [("errors" in result) for result in results["results"]] == [False, True]


def test_the_model_card_names_the_model_that_answers(client):
    card = client.get("/api/v1/models/active").json()
    assert card["id"] == answer(client, example())["model"]["id"]
    assert card["diagnostics"]["min_ess"] >= 400
    other = client.get("/api/v1/models/active?population=radiotherapy_with_adt")
    assert other.status_code == 404


def test_the_openapi_examples_work(client):
    schemas = client.get("/openapi.json").json()["components"]["schemas"]
    assert answer(client, schemas["PredictionRequest"]["examples"][0])["recurrence"]
    batch = client.post(f"{URL}/batch", json=schemas["Batch"]["examples"][0])
    assert "recurrence" in batch.json()["results"][0]
