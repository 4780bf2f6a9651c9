import re

import pytest

from tests.support.forms import typed
from tests.support.requests import example


def answer(client, url="/api/v1/predictions", **changes):
    return client.post(url, json=example(**changes)).json()


def test_age_adds_three_chances_that_sum_to_one_and_leaves_the_risk_alone(client):
    plain, younger, older = (answer(client, age=age) for age in (None, 60, 85))
    assert "first_event" not in plain
    assert older["recurrence"] == plain["recurrence"]
    chances = {name: chance["probability"] for name, chance in older["first_event"].items()}
    assert sum(chances.values()) == pytest.approx(1, abs=1e-9)
    assert (
        chances["recurrence"]
        < younger["first_event"]["recurrence"]["probability"]
        < plain["recurrence"]["probability"]
    )
    assert chances["death"] > 4 * younger["first_event"]["death"]["probability"]


def test_an_age_far_outside_the_cohort_gets_no_chance_of_death(client):
    result = answer(client, age=25)
    assert "first_event" not in result
    assert "age_outside_training_range" in [warning["code"] for warning in result["warnings"]]


def test_his_own_projection_counts_only_years_alive(client):
    plain, older = (answer(client, "/api/v1/regimes", age=age) for age in (None, 85))
    assert older["regimes"] == plain["regimes"]
    years = [result["own_projection"]["never_rmst"]["estimate"] for result in (older, plain)]
    assert 0.5 < years[0] / years[1] < 0.85


def test_the_picture_shows_all_three(client):
    page, first = client.post("/", data=typed(age="85")).text, answer(client, age=85)["first_event"]
    picture = re.search(r'id="icon-array".*?</svg>', page, re.S)[0]
    for fate, event in (("recurs", "recurrence"), ("dies", "death"), ("well", "neither")):
        assert picture.count(f'class="{fate}"') == pytest.approx(
            100 * first[event]["probability"], abs=1
        )
    assert "Allowing for other causes of death" in page
