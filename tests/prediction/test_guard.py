"""A man whose PSA has jumped or taken off never gets a reassuring number."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.prediction.notices import RefusalError
from app.prediction.predict import predict
from app.prediction.request import parse_request
from models.joint.predict.guard import REASSURING_RISK, Pattern, pattern
from models.joint.predict.sampler import sample
from tests.support.histories import drawn_from_the_model
from tests.support.requests import series, settled

WITHHELD = "psa_rising_beyond_model"

jumps = st.floats(2, 200).map(lambda rise: [rise])
confirmed_jumps = st.tuples(st.floats(2.3, 100), st.floats(0.9, 1.5)).map(
    lambda pair: [pair[0], pair[0] * pair[1]]
)
late_rises = st.tuples(st.floats(2.2, 60), st.floats(1.4, 3), st.integers(3, 7)).map(
    lambda rise: [rise[0] / rise[1] ** k for k in reversed(range(rise[2]))]
)


def outcome(served, request):
    """Give his risk, or the first reason why he has none."""
    try:
        return predict(served, parse_request(request)).recurrence.probability
    except RefusalError as refusal:
        return refusal.errors[0].code


@settings(max_examples=600)
@given(
    stable=st.integers(4, 40),
    level=st.floats(0.05, 1),
    rises=st.one_of(jumps, confirmed_jumps, late_rises),
    months=st.sampled_from([3, 4]),
    stage=st.sampled_from(["T1", "T2", "T3"]),
    gleason=st.integers(6, 9),
)
def test_no_low_risk_after_a_rise(served, stable, level, rises, months, stage, gleason):
    values = settled(stable, level) + [level + rise for rise in rises]
    found = outcome(served, series(values, months, t_stage=stage, gleason=gleason))
    assert found == WITHHELD or found >= REASSURING_RISK


@given(stable=st.integers(4, 40), level=st.floats(1, 4), rises=st.one_of(jumps, late_rises))
def test_a_rise_from_a_high_level_always_sends_him_to_his_doctor(served, stable, level, rises):
    """From 3 ng/mL, a rise of 2 is within the model's own noise, so it may get a low risk."""
    request = series(settled(stable, level) + [level + rise for rise in rises], 3, t_stage="T1")
    try:
        notices = predict(served, parse_request(request)).warnings
    except RefusalError as refusal:
        notices = refusal.errors
    assert any("see your doctor soon" in notice.message for notice in notices)


@pytest.mark.parametrize("stable", [8, 22])
@pytest.mark.parametrize("then", [[2.6], [30], [10, 10], [2.5, 5, 10], [0.8, 1.5, 3, 6, 12, 24]])
def test_the_known_cases_are_withheld_or_high(served, stable, then):
    found = outcome(served, series(settled(stable) + then))
    assert found == WITHHELD or found > 0.4


@pytest.mark.parametrize(
    "values",
    [
        pytest.param([*settled(16), 0.65, 0.85, 1.1, 1.4, 1.8], id="the start of a slow rise"),
        pytest.param([*settled(20), 0.8, 1.3], id="the start of a fast rise"),
        pytest.param([150], id="an only test that is far too high"),
        pytest.param([*settled(16, 0.03), 0.1, 0.25, 0.6], id="a take-off from very low"),
        pytest.param([*settled(20), 3, 3, 3, 3, 3, 3, 3], id="a step up that has levelled off"),
    ],
)
def test_other_departures_are_withheld(served, values):
    assert outcome(served, series(values, t_stage="T1")) == WITHHELD


@pytest.mark.parametrize(("stable", "months"), [(6, 4), (11, 4), (15, 3)])
def test_a_steady_climb_that_triples_is_withheld_in_a_low_risk_man(served, stable, months):
    values = [*settled(stable, 1), 1.3, 1.45, 1.65, 2, 2.5, 3.2]
    assert outcome(served, series(values, months, t_stage="T1", gleason=6)) == WITHHELD


def test_a_high_limit_does_not_hide_the_jump_before_it(served):
    request = series([*settled(12), 20, 25])
    request["psa"][-1]["below_limit"] = True
    assert outcome(served, request) == WITHHELD


def test_the_rise_is_reported_first_even_when_the_test_is_also_stale(served):
    assert outcome(served, series([*settled(12), 9], as_of="2019-01-01")) == WITHHELD


def test_a_spike_that_a_retest_disproved_gets_a_risk_once_treatment_is_ruled_out(served):
    values = [*settled(12), 9, 0.5]
    assert outcome(served, series(values)) == "possible_salvage_adt"
    assert outcome(served, series(values, salvage_adt=False)) < 0.1


def test_a_small_jump_gets_a_risk_with_a_warning(served):
    result = predict(served, parse_request(series([*settled(16, 0.1), 0.7])))
    assert "psa_higher_than_expected" in [warning.code for warning in result.warnings]


def test_a_psa_that_has_not_fallen_is_never_passed_in_silence(served):
    def warnings(values):
        result = predict(served, parse_request(series(values, **man)))
        return {warning.code for warning in result.warnings} - {"simulated_model"}

    man = {"baseline_psa": 9, "t_stage": "T2", "gleason": 7}
    assert outcome(served, series([15], **man)) == WITHHELD
    for values in ([9], [14, 14, 14], [20, 19, 18]):
        assert warnings(values) == {"psa_not_below_baseline"}
    assert not warnings([8.9])


@pytest.mark.parametrize(("level", "latest"), [(0.5, 1.0), (0.5, 1.3), (1.5, 3.4)])
def test_one_doubled_result_is_warned_of(served, level, latest):
    result = predict(served, parse_request(series([*[level] * 8, latest])))
    assert {"psa_rising", "psa_higher_than_expected"} & {w.code for w in result.warnings}


def test_under_one_percent_of_men_drawn_from_the_model_are_withheld(served):
    men = drawn_from_the_model(2000, seed=9)
    assert sum(pattern(sample(served.population, man)) is Pattern.BEYOND for man in men) < 20
