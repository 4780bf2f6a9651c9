"""The optional sections of a prediction."""

import datetime
import math

import pytest

from app.prediction.outlook import MOST_VISITS
from tests.support.requests import START, example, series, settled

URL = "/api/v1/predictions"
SECTIONS = ["clinical", "risk_history", "next_test", "risk_crossing"]
WITHHELD = "psa_rising_beyond_model"


def section(client, name, request):
    body = client.post(URL, json=request | {"include": [name]}).json()
    return body["errors"][0].get(name) if "errors" in body else body[name]


def plain_risk(client, request):
    return client.post(URL, json=request).json()["recurrence"]["probability"]


def test_sections_come_only_when_asked_for_and_change_nothing_else(client):
    plain = client.post(URL, json=example()).json()
    full = client.post(URL, json=example(include=SECTIONS)).json()
    assert full.keys() - plain.keys() == set(SECTIONS)
    assert {name: full[name] for name in plain} == plain


def test_each_visit_has_the_risk_that_he_would_have_been_given_that_day(client):
    values = [2.0, 1.0, 0.8, 1.2, 1.9, 2.9, 4.4]
    history = section(client, "risk_history", series(values))
    then = [plain_risk(client, series(values[:count])) for count in range(1, len(values) + 1)]
    assert [visit["probability"] for visit in history["visits"]] == pytest.approx(then, abs=2e-4)
    first = next(index for index, risk in enumerate(then) if risk > 0.1)
    assert history["first_passed"] == series(values)["psa"][first]["date"]


def test_a_visit_that_was_withheld_then_stays_withheld(client):
    request = series([*settled(8), 9, 0.5, 0.5], salvage_adt=False)
    history = section(client, "risk_history", request)
    spike = history["visits"][8]
    assert (spike["status"], spike["probability"], spike["upper"]) == (WITHHELD, None, None)
    assert history["first_withheld"] == request["psa"][8]["date"]


def test_a_very_long_history_is_scored_at_an_even_spread_of_visits(client):
    request = series(settled(MOST_VISITS + 15), months=1)
    history = section(client, "risk_history", request)
    assert (len(history["visits"]), history["complete"]) == (MOST_VISITS, False)
    assert history["visits"][-1]["psa"]["date"] == request["as_of"]


def test_each_next_result_gives_the_risk_that_it_would_give_when_it_came(client):
    found = section(client, "next_test", example())
    cases = [found[name] for name in ("low", "expected", "high")]
    assert found["date"] == "2024-07-09"
    assert cases[0]["probability"] < cases[1]["probability"] < cases[2]["probability"]
    for case in cases:
        later = example(psa=[*example()["psa"], case["psa"]], as_of=found["date"])
        assert case["probability"] == pytest.approx(plain_risk(client, later), abs=2e-4)


def test_a_high_next_result_that_confirms_a_stray_one_is_withheld(client):
    high = section(client, "next_test", series([*settled(14), 1.4]))["high"]
    assert (high["psa"]["value"], high["status"], high["probability"]) == (1.4, WITHHELD, None)


def test_the_crossing_dates_are_where_a_plain_prediction_reaches_the_level(client):
    request = series([2.0, 1.0, 0.8, 0.9, 1.0, 1.2])
    now = plain_risk(client, request)
    level = round(1.25 * now, 3)
    found = section(client, "risk_crossing", request | {"risk_level": level})
    day = datetime.date.fromisoformat
    years = (day(found["cumulative"]) - day(request["as_of"])).days / 365.25
    assert plain_risk(client, request | {"horizon_years": years}) == pytest.approx(level, abs=0.002)
    assert plain_risk(client, request | {"as_of": found["rolling"]}) == pytest.approx(
        level, abs=0.005
    )
    assert found["cumulative_earliest"] < found["cumulative"]
    passed = section(client, "risk_crossing", request | {"risk_level": round(now / 2, 3)})
    assert passed["rolling"] == request["as_of"]
    assert section(client, "risk_crossing", series(settled(9), risk_level=0.9))["rolling"] is None


def test_phoenix_is_dated_at_the_first_test_exactly_two_above_the_nadir(client):
    request = series([1.0, 0.3, 1.2, 2.29, 2.3, 4.0])
    found = section(client, "clinical", request)
    assert found["nadir"] == request["psa"][1] | {"below_limit": False}
    assert found["phoenix"] == {
        "met": True,
        "date": request["psa"][4]["date"],
        "met_by_latest": True,
        "threshold": 2.3,
    }


@pytest.mark.parametrize(
    ("values", "gleason", "group"),
    [
        ([1, 0.5, 1, 2.6], 7, "low"),
        ([1, 0.5, 1, 2.6], 8, "high"),
        ([1, 0.5, 2.6], 6, "high"),
        ([1, 0.5, 1], 9, None),
    ],
)
def test_the_eau_group(client, values, gleason, group):
    assert section(client, "clinical", series(values, gleason=gleason))["eau_risk_group"] == group


def test_doubling_time_uses_the_last_two_years_since_the_nadir(client):
    rising = [0.6 * math.sqrt(2) ** step for step in range(5)]
    request = series([3, 0.4, 0.59, *rising])
    found = section(client, "clinical", request)["doubling_time"]
    assert found["months"] == pytest.approx(12, abs=0.05)
    assert [test["value"] for test in found["psa_used"]] == rising


@pytest.mark.parametrize(
    ("values", "status"),
    [([3, 2, 1], "not_rising"), ([3, 1, 1.5], "too_few_tests"), ([3], "too_few_tests")],
)
def test_no_doubling_time_without_a_rise_over_three_tests(client, values, status):
    found = section(client, "clinical", series(values))["doubling_time"]
    assert (found["status"], found["months"]) == (status, None)


@pytest.mark.parametrize(
    ("values", "status"),
    [
        ([2, 1, 1.2], "possible"),
        ([2, 1, 3.2, 0.9], "fell_back"),
        ([2, 1, 1.19], None),
        ([2, 1, 9], None),
        ([2, 1, 1.3, 1.6, 1.9, 2.4], None),
        ([*settled(8), 0.9], None),
    ],
)
def test_a_bounce_is_plausible_only_for_a_small_early_rise(client, values, status):
    found = section(client, "clinical", series(values, salvage_adt=False))["bounce"]
    assert (found and found["status"]) == status


def test_a_withheld_man_gets_his_clinical_section_and_no_other(client):
    response = client.post(URL, json=series([*settled(8), 30], include=SECTIONS))
    error = response.json()["errors"][0]
    assert (response.status_code, error["code"]) == (422, WITHHELD)
    assert error["clinical"]["phoenix"]["met"]
    assert "probability" not in response.text


def test_phoenix_is_not_offered_to_a_man_whom_it_would_mislead(client):
    assert section(client, "clinical", example(prostatectomy=True)) is None
    assert section(client, "clinical", example(brachytherapy=True))["nadir"]["value"] == 1.2


def test_every_section_works_with_no_psa(client):
    request = example(psa=[], radiotherapy_end=str(START), as_of=str(START), include=SECTIONS)
    body = client.post(URL, json=request).json()
    assert (body["clinical"]["nadir"], body["risk_history"]["visits"]) == (None, [])
    assert body["next_test"]["expected"]["status"] == "ok"
