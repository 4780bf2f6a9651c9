"""The calculator's pages, as a browser posts to them."""

import json
import re

import pytest

from app.prediction import words
from app.templating import environment
from models.interval import Interval
from models.validation.summary import LandmarkSummary, ValidationSummary
from tests.support.forms import typed
from tests.support.requests import example, series, settled

NO_TESTS = example(psa=[])


def boxes(page, name):
    return [v for v in re.findall(rf'name="{name}"[^>]* value="([^"]*)"', page.text) if v]


def has_risk(page):
    return "data-probability" in page.text


def test_the_form_gives_the_same_number_as_the_api(client):
    page = client.post("/", data=typed())
    api = client.post("/api/v1/predictions", json=example()).json()
    assert f'data-probability="{api["recurrence"]["probability"]}"' in page.text
    assert page.headers["Cache-Control"] == "no-store"
    assert "set-cookie" not in page.headers
    for said in ("simulated data", "no salvage ADT", "death from another cause"):
        assert said in page.text
    assert not re.search(r"(src|href)=\"(https?:)?//", page.text)


@pytest.mark.parametrize(
    "grade", [{"gleason": "4+4"}, {"gleason": "Gleason 5+3=8"}, {"gleason": "", "grade_group": "4"}]
)
def test_the_grade_may_be_a_sum_its_parts_or_a_group(client, grade):
    risk = re.search('data-probability="[^"]+"', client.post("/", data=typed()).text)[0]
    assert risk in client.post("/", data=typed(**grade)).text


def test_an_error_keeps_what_was_typed_as_text(client):
    page = client.post("/", data=typed(baseline_psa='"><b>ten', prostatectomy=""))
    assert page.status_code == 422
    assert 'value="&#34;&gt;&lt;b&gt;ten"' in page.text
    assert "<b>" not in page.text
    assert 'value="2023-02-20"' in page.text
    assert 'href="#prostatectomy"' in page.text
    assert not has_risk(page)


def test_a_man_ruled_out_gets_an_explanation_even_with_the_rest_empty(client):
    page = client.post("/", data={"prostatectomy": "yes"})
    assert "not for men whose prostate has been removed" in page.text
    assert 'id="explanation"' in page.text
    assert 'id="errors"' not in page.text


def test_a_course_outside_the_model_is_explained_with_his_chart(client):
    page = client.post("/", data=typed(dose_gy="36.25", fractions="5"))
    assert "equals 90.6 Gy" in page.text
    assert 'id="psa-chart"' in page.text
    assert not has_risk(page)


def test_a_jump_gets_advice_his_chart_and_phoenix_but_no_number(client):
    page = client.post("/", data=typed(series([*settled(8), 30])))
    assert "<h1>Please repeat the test and see your doctor soon" in page.text
    assert 'id="psa-chart"' in page.text
    assert 'id="phoenix"' in page.text
    assert "of 100" not in page.text
    assert "%" not in page.text


def test_phoenix_comes_before_the_risk(client):
    text = client.post("/", data=typed(series([4, 2, 1.9, 2.6, 3.6, 5.2]))).text
    assert text.index('id="phoenix"') < text.index('id="risk"')


def test_withheld_visits_and_scenarios_show_as_withheld(client):
    text = client.post("/", data=typed(series([*settled(8), 9, *[0.5] * 14, 1.4]))).text
    assert re.search(r"<td>9</td>\s*<td>Withheld</td>", text)
    assert re.search(r'If it is high.*?</h3>\s*<p class="figure">No figure', text)


@pytest.mark.parametrize(
    ("probability", "coloured", "rest"),
    [(0.004, 0, "more than 99"), (0.125, 12, "about 88"), (0.997, 99, "fewer than 1")],
)
def test_the_picture_agrees_with_the_words(probability, coloured, rest):
    assert (words.men_shown(probability), words.rest_of_100(probability)) == (coloured, rest)


def test_rows_can_be_added_and_removed(client):
    page = client.post("/", data=typed(action="more_rows"))
    assert page.text.count('name="psa_value"') == 11
    page = client.post("/", data=typed(remove="1"))
    assert boxes(page, "psa_value") == ["3.1", "1.2", "1.3", "1.6"]


def test_pasted_text_is_previewed_before_it_counts(client):
    pasted = "2021-06-01 9\n2024-01-08 1.6\n2024-01-08 1.9\n2023-11-02 <0.1\n<b>MRI</b> 2023-01-01"
    page = client.post("/", data=typed(pasted=pasted))
    assert not has_risk(page)
    assert boxes(page, "psa_value") == ["9", "3.1", "1.6", "1.2", "1.3", "&lt;0.1", "1.6", "1.9"]
    for said in ("before radiotherapy ended", "another result on this day", "&lt;b&gt;MRI"):
        assert said in page.text


def test_an_unread_line_blocks_the_number_only_if_it_may_be_the_latest(client):
    def submit(**line):
        return client.post("/", data=typed(unread_text="PSA >100", **line))

    assert not has_risk(submit())
    assert not has_risk(submit(unread_date="2024-01-09"))
    assert not has_risk(submit(unread_value="1.7"))
    assert has_risk(submit(dismiss="0"))
    assert "1.7" in boxes(submit(unread_date="2024-01-09", unread_value="1.7"), "psa_value")
    older = submit(unread_date="2023-01-01")
    assert has_risk(older)
    assert "1 older line" in older.text


def test_an_ambiguous_upload_asks_and_keeps_the_text(client):
    file = {"history_file": ("psa.csv", b"\xef\xbb\xbfDate;PSA\r\n03/04/2022;2,1\r\n")}
    page = client.post("/", data=typed(NO_TESTS), files=file)
    assert boxes(page, "psa_value") == []
    for said in ("3 April 2022", "4 March 2022", "03/04/2022;2,1"):
        assert said in page.text


@pytest.mark.parametrize("box", ["history_file", "saved_file"])
def test_a_bad_file_loses_no_entry(client, box):
    page = client.post("/", data=typed(), files={box: ("scan.pdf", b"%PDF-1.7")})
    assert f'href="#{box}"' in page.text
    assert len(boxes(page, "psa_value")) == 5


def test_loading_a_saved_file_resets_the_date_and_the_questions(client):
    file = client.post("/", data=typed(action="save", unread_text="PSA >100"))
    assert file.headers["Cache-Control"] == "no-store"
    tampered = file.json()
    tampered["details"] |= {"salvage_adt": "no", "as_of": "2024-01-10"}
    page = client.post("/", files={"saved_file": ("mine.json", json.dumps(tampered))})
    assert boxes(page, "psa_value") == typed()["psa_value"]
    assert (boxes(page, "baseline_psa"), boxes(page, "as_of")) == (["10.3"], [])
    assert " checked" not in page.text
    assert boxes(page, "unread_text") == ["PSA &gt;100"]


def test_the_longest_history_gets_a_page_and_a_longer_one_a_message(client):
    assert has_risk(client.post("/", data=typed(series(settled(500), months=0.25))))
    pasted = "\n".join(f"{t['date']} 1" for t in series(settled(501), months=0.25)["psa"])
    assert "limit of 500" in client.post("/", data=typed(NO_TESTS, pasted=pasted)).text


def test_how_it_works_shows_the_card_of_the_active_model(client):
    assert client.get("/api/v1/models/active").json()["id"] in client.get("/how-it-works").text


def test_a_visit_at_which_psa_had_doubled_is_marked_as_maybe_too_low(client):
    def table(values):
        text = client.post("/", data=typed(series([*settled(4), *values]))).text
        return text.partition('id="history-table"')[2].partition("</table>")[0]

    assert table([0.7, 1.0, 1.4, 2.0]).count("may be too low") == 3
    assert "may be too low" not in table([0.6, 0.7])


def test_who_it_is_for_gives_the_doses_and_what_hides_a_rise(client):
    text = client.get("/who-it-is-for").text
    assert "55 to 85 Gy" in text
    assert "finasteride" in text


def test_the_card_explains_recurrences_that_may_be_psa_rises(served):
    training = served.card.training.model_copy(update={"recurrences_on_phoenix_dates": True})
    draw, doubt = environment.get_template("model_card.html").module.model_card, "may be PSA rises"
    assert doubt in draw(served.card.model_copy(update={"training": training}))
    assert doubt not in draw(served.card)


def test_the_card_keeps_a_simulated_validation_apart_from_a_real_one(served):
    landmark = LandmarkSummary(
        landmark_years=3,
        patients=1200,
        events=80,
        withheld="fewer than 11",
        auc=Interval(estimate=0.8, lower=0.75, upper=0.85),
        brier=None,
        observed_expected=None,
        calibration_slope=None,
    )
    summary = ValidationSummary(
        cohort_name="<i>Trial",
        data="simulated",
        horizon_years=3,
        salvage_adt="weight",
        recurrences_on_phoenix_dates=False,
        landmarks=(landmark,),
    )
    card = served.card.model_copy(update={"validations": (summary,)})
    text = environment.get_template("model_card.html").module.model_card(card)
    assert "&lt;i&gt;Trial</strong>: simulated data, which is no clinical validation" in text
    assert "AUC 0.80 (0.75 to 0.85)" in text
