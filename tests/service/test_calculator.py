import re

from app.pages.form import Form
from tests.support.requests import example


def typed(**changes):
    form = Form.example()
    days, values = zip(*form.rows, strict=True)
    return form.fields | {"psa_date": list(days), "psa_value": list(values)} | changes


def test_the_form_gives_the_same_number_as_the_api(client):
    page = client.post("/", data=typed())
    api = client.post("/api/v1/predictions", json=example()).json()
    assert f'data-probability="{api["recurrence"]["probability"]}"' in page.text
    assert page.headers["Cache-Control"] == "no-store"
    for words in ("simulated data", "no salvage ADT", "death from another cause"):
        assert words in page.text
    assert not re.search(r"(src|href)=\"(https?:)?//", page.text)


def test_an_error_keeps_what_was_typed_as_text(client):
    page = client.post("/", data=typed(baseline_psa='"><b>ten'))
    assert page.status_code == 422
    assert 'value="&#34;&gt;&lt;b&gt;ten"' in page.text
    assert "<b>" not in page.text
    assert 'value="2023-02-20"' in page.text
    assert "is not a number" in page.text


def test_every_question_must_be_answered(client):
    page = client.post("/", data=typed(prostatectomy=""))
    assert 'href="#prostatectomy"' in page.text
    assert "data-probability" not in page.text


def test_a_jump_gets_advice_and_his_chart_but_no_number(client):
    page = client.post("/", data=typed(psa_value=["3.1", "1.6", "1.2", "1.3", "90"]))
    assert "repeat the test and see your doctor soon" in page.text
    assert 'id="psa-chart"' in page.text
    assert "data-probability" not in page.text
    assert "risk-chart" not in page.text


def test_adding_rows_keeps_the_entries(client):
    page = client.post("/", data=typed(more_rows=""))
    assert page.text.count('name="psa_value"') == 11
    assert 'value="3.1"' in page.text
