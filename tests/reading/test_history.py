"""Reading one man's pasted or uploaded PSA history. Every history here is invented."""

import contextlib
import datetime
import io
import json

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.reading.history.files import file_text
from app.reading.history.text import DateOrderError, read_history
from models.errors import InputError
from tests.support.running import ROOT

SHARED = ROOT.parent / "shared/examples/pasted-histories.json"
URL = "/api/v1/psa-history"
BOTH = ["2021-03-24 1.2", "2021-09-30 <0.1"]


def read(text, order=None):
    results = read_history(text, order).results
    return [f"{r.date} {'<' * r.below_limit}{r.value:g}" for r in results]


@pytest.mark.parametrize(
    "text",
    [
        "30 Sept 2021: less than 0.1\n24th of March 2021: 1.2",
        "1. Mar 24, 2021 - PSA 1.2 (H)\n2. Sep 30, 2021 - PSA undetectable (<0.1)",
        "24.3.21;1,2 µg/L\r\n30.9.21;<0,1 µg/L",
        "3/24/2021 8:05 AM  PSA  1.2 ng/mL  0.0 - 4.0\n9/30/2021 14:10  PSA  &lt;0.1  0.0 - 4.0",
        "2021-03-24T08:05:00Z 1.2 <4.0\n2021-09-30 \uff1c0.1 (ref <4)",
        "24-Mar-21 PSA 1.2, free PSA 0.3, testosterone 350 ng/dL\n30-Sep-21 total PSA ≤ .1",
        "24/03/2021 free PSA 0.3, total PSA 1.2\n30/09/2021 Normal range 0-4 PSA <0.1",
        "PSA was 1.2 on 3/24/21 and <0.1 on 9/30/21",
        "2021-03-24,1.2\n2021-09-30,<,0.1",
        'Date,PSA\n"Mar 24, 2021","1,2"\n"Sep 30, 2021","<0,1"',
        "date,value,below_limit\n2021-03-24,1.2,false\n2021-09-30,0.1,true",
        "Free PSA\tTotal PSA\tDate\tNotes\n0.3\t1.2\t2021-03-24\tDr 2\n\t<0.1\t2021-09-30",
        "Reported date;Collected;Test;Sign;Result;Unit;Range\n"
        "2021-03-26;2021-03-24;PSA;;1.2;ng/mL;<4\n2021-03-26;2021-03-24;Free PSA;;0.3;ng/mL;\n"
        "2021-03-26;2021-03-24;Urea;;5;;\n2021-10-02;2021-09-30;PSA;<;0.1;ng/mL;<4",
        "| Date | PSA |\n|---|---|\n| 2021-03-24 | 1.2 |\n| 2021-09-30 | <0.1 |",
        "24 Mar 2021\t30 Sep 2021\nPSA\t1.2\t<0.1\n% free PSA\t25\t\nTestosterone\t12\t14",
        "Name\tRange\t3/24/21\t6/1/21\t9/30/21\nPSA\t<4.0 ng/mL\t1.2\t\t<0.1",
        "Component 3/24/21 9/30/21\nPSA 0.0-4.0 1.2 <0.1",
        "PSA\nMar 24, 2021\n1.2 ng/mL\nNormal range: 0.0 - 4.0\n\nSep 30, 2021\n<0.1 ng/mL",
        "DOB 2/2/1950\nCollected 3/24/21\nResulted 3/25/21\n1.2\nCollected 9/30/21\n<0.1",
        "2021-03-24 1.2 ng/mL at the county lab\n2021-09-30 <0.1 ng/mL after radiation",
        "Date\tPSA\n2021-03-24\t1.2\n2021-09-30\t<0.1\nDate\tUrea\n2021-09-30\t5.1",
        "2021-03-24T08:15:00Z,1.2\n2021-09-30T08:15:00Z,<0.1",
        "Test 1: 24/03/2021.....1.2\nTest 2: 30/09/2021.....<0.1\nTest 3: 30/10/2021",
        "24/03/2021 at 9 PSA 1.2\n30/09/2021 PSA now <0.1",
        "2021-03-24 1.2\n2021-09-30 <0.1\nBilirubin\n2021-10-30 0.4",
        "2021-03-24 1.2\n2021-09-30 <0.1\nFree PSA, last 2 years\n2021-10-30 0.4",
        "Date;Test;Result\n2021-03-24;PSA (3rd generation);1.2\n2021-09-30;PSA 2857-1;<0.1\n"
        "2021-10-30;Free PSA (2nd gen);0.2\n2021-10-30;CA 19-9;3",
        "Date;Type;PSA\n2021-03-24;Total;1.2\n2021-09-30;Total;<0.1\n2021-10-30;Free;0.2",
        "Test\t3/24/21\t9/30/21\nPSA\t1.2\t<0.1\nHigh\t4.0\t4.0\nLow\t0\t0",
        "1.2\n2021-03-24\n<0.1\n2021-09-30",
        "PSA\n2021-03-24 1.2\n2021-09-30 <0.1\nTestosterone\n2021-09-30 12.5",
        "2021-03-24 1.2\n2021-09-30 <0.1\n2021-03-24 1.20\n2021-09-30 <0.1",
    ],
)
def test_each_layout_gives_the_same_two_results(text):
    assert read(text) == BOTH


@pytest.mark.parametrize(
    "rest",
    [
        "0.0 - 4.0",
        "<4.0",
        "undetectable",
        "undetectable, normal <1",
        "0.1 or less",
        "pending",
        ">100",
        "PSA 1.2 3.4",
        "PSA 1.2 to 1.5",
        "PSA rose by 0.4",
        "PSA from 2.0",
        "%PSA 12",
        "PSA higher than previous 5.0",
        "PSA 2 weeks late",
        "PSA 0.6 (free)",
        "PSA 35 pg/mL",
        "PSA (pg/mL) 35",
        "PSA 1.2 nmol/L",
        "PSA -0.3",
        "PSA 1,234",
        "PSA 1 234",
        "PSA 1.2.3",
        "PSA 1o",
        "PSA 1.2e",
        "PSA 0.1<",
        "PSA ~5",
        "urea 5.1",
        "6 month PSA",
        "PET scan clear, 4.8",
        "after biopsy 12",
        "age 72 4.8",
        "PSA change to 4.8",
        "Free and total PSA 4.8",
        "PSA, Free and Total 4.8 0.6",
        "previous 1.9, now 4.8",
        "PSA 1.9, repeated a month later 5.4",
        "PSA test at 10",
        "PSA...5",
        "PSA ·5",
    ],
)
def test_a_doubtful_line_is_listed_as_perhaps_his_latest_result(rest):
    reading = read_history(f"2020-01-20 1.0\n2021-03-24 {rest}")
    (unread,) = reading.skipped
    assert (len(reading.results), unread.line) == (1, 2)
    assert unread.may_be_latest(datetime.date(2020, 1, 20))
    assert not unread.may_be_latest(datetime.date(2021, 3, 25))


@pytest.mark.parametrize(
    "rest",
    [
        "free PSA 0.6",
        "PSA, free 0.6",
        "f-PSA 0.6",
        "PSA density 0.15",
        "MRI, 38 cc",
        "testosterone 12",
        "biopsy, Gleason 3+4",
        "free/total PSA ratio 0.15",
    ],
)
def test_another_test_is_listed_but_is_not_taken_for_his_latest_result(rest):
    reading = read_history(f"2021-03-24 {rest}")
    assert (reading.results, reading.skipped[0].may_be_latest(None)) == ([], False)


@pytest.mark.parametrize(
    "text",
    [
        "2021-03-24,1,2",
        "Date,PSA\n2021-03-24,1,2",
        "Date,PSA,Notes\n2021-03-24,1,2",
        "1,9 Jan 2022",
        "2021-03-24\n1.2\n2021-09-30",
        "Date  Free PSA  Total PSA\n2021-03-24  0.3",
        "Test  3/24/21  9/30/21\nPSA  1.2",
        "Mar 24, 2021\nFree PSA\n0.3",
        "Date\tPSA (pg/mL)\n2021-03-24\t35",
        "Date\tPSA\tComment\n2021-03-24\t0.1\tbelow the limit",
        "Date\tPSA\n\t1.2\n2021-03-24\t",
        "2021-02-30 1.2",
        "2999-01-01 1.2",
    ],
)
def test_a_layout_that_could_be_read_two_ways_gives_no_result(text):
    reading = read_history(text)
    assert reading.results == []
    assert any(unread.may_be_latest(None) for unread in reading.skipped)


@pytest.mark.parametrize("heading", ["Latest", "At the GP", ""])
def test_a_column_with_no_plain_date_is_not_lost(heading):
    text = f"Test\t3/24/21\t6/1/21\t9/30/21\t{heading}\tRange\nPSA\t1.2\t\t<0.1\t6.5\t4.0"
    (unread,) = read_history(text).skipped
    assert read(text) == BOTH
    assert "6.5" in unread.text
    assert unread.may_be_latest(datetime.date(2021, 9, 30))


def test_day_and_month_are_settled_by_another_date_or_by_the_user():
    with pytest.raises(DateOrderError, match="03/04/2021"):
        read("03/04/2021 2")
    with pytest.raises(DateOrderError):
        read("03/04/2021 2\n13/05/2021 1\n05/14/2022 1")
    assert read("03/04/2021 2\n13/05/2021 1")[0] == "2021-04-03 2"
    assert read("03/04/2021 2", "mdy") == ["2021-03-04 2"]


def test_a_month_alone_is_taken_as_the_15th_and_said_to_be():
    reading = read_history("September 2019 2.05\n11/2019 1.5")
    assert [str(result.date) for result in reading.results] == ["2019-09-15", "2019-11-15"]
    assert "September 2019, November 2019, so the 15th" in reading.assumed[0]


def test_a_table_of_several_men_is_refused():
    with pytest.raises(InputError, match="more than one patient"):
        read("patient_id,date,psa\nA,2021-03-24,1\nB,2021-09-30,2")


def workbook(rows, **cells):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for place, value in cells.items():
        book.active[place] = value
    book.save(content)
    return content.getvalue()


def test_a_workbook_reads_as_its_text_does():
    first, second = datetime.datetime(2021, 3, 24, 9, 30), datetime.date(2021, 9, 30)
    rows = [["My results"], [], ["Date", "PSA", "Age"], [first, 1.2, 70], [second, "<0.1", 71]]
    assert read(file_text(workbook(rows))) == BOTH


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"%PDF-1.7", "Only CSV"),
        (b"PK\x03\x04 cut short", "cannot be read"),
        ("1,2 µg/l".encode("latin-1"), "not UTF-8"),
        (b"1" * 1_000_001, "larger than"),
        (workbook([["Date"]], ZZ90000="stray"), "too large"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_says_why(content, cause):
    with pytest.raises(InputError, match=cause):
        file_text(content)


def test_the_endpoint_gives_results_ready_for_a_prediction(client):
    body = client.post(URL, json={"text": "Results\n2021-03-24 <0.1\n2021-09-30 pending"}).json()
    assert body["psa"] == [{"date": "2021-03-24", "value": 0.1, "below_limit": True}]
    assert [(u["line"], u["may_be_latest"]) for u in body["skipped"]] == [(3, True)]
    assert body["ignored"][0]["text"] == "Results"
    for text, code in (("03/04/2021 2", "ambiguous_date"), ("1\n" * 2001, "invalid_value")):
        response = client.post(URL, json={"text": text})
        assert (response.status_code, response.json()["errors"][0]["code"]) == (422, code)


@pytest.mark.skipif(not SHARED.exists(), reason="the reference examples are not here")
def test_the_reference_examples(client):
    for case in json.loads(SHARED.read_text()):
        response = client.post(
            URL, json={"text": case["text"], "date_order": case.get("date_order")}
        )
        assert response.status_code == (422 if case.get("ambiguous") else 200)
        if "psa" in case:
            assert response.json()["psa"] == [{"below_limit": False} | t for t in case["psa"]]
            assert len(response.json()["skipped"]) == case.get("skipped", 0)


PIECES = st.sampled_from(
    [
        *'<>-,.;|/%()"01',
        *["PSA", "free", "Date", "Result", "Test", "4.0", ",5", "2021", "2021-03-24"],
        *["3/4/21", "Mar", "13/2021", "ng/mL", "undetectable", "\t", "\n", " ", "  ", "\0", "٣"],
    ]
)


@settings(max_examples=600)
@given(st.text() | st.lists(PIECES, max_size=40).map("".join), st.sampled_from([None, "dmy"]))
def test_no_text_crashes_it_and_no_line_with_a_digit_goes_unreported(text, order):
    with contextlib.suppress(InputError):
        reading = read_history(text, order)
        assert (
            reading.results or reading.skipped or reading.ignored or not any(map(str.isdigit, text))
        )


DATE_STYLES = ["%Y-%m-%d", "%d/%m/%Y", "%d.%m.%y", "%d %b %Y", "%B %d, %Y", "%d-%b-%y", "%Y%m%d"]
BEFORE = ["", "PSA", "PSA, total", "free PSA 0.77 PSA", "ref 0-4.44", "08:15", "Hb 13.7 PSA"]
AFTER = ["", "ng/mL", "(H)", "0.00 - 4.44", "(<4.44)", "free PSA 0.77", "77%", "at 9:30", "7"]


@st.composite
def written_tests(draw):
    day = draw(st.dates(datetime.date(2001, 1, 1), datetime.date(2024, 12, 31)))
    number = f"{draw(st.integers(1, 99_999)) / 1000:.{draw(st.integers(0, 3))}f}"
    sign = draw(st.sampled_from(["", "", "<", "< ", "≤", "less than "]))
    result = sign + number.replace(".", draw(st.sampled_from(".,")))
    parts = [draw(st.sampled_from(BEFORE)), result, draw(st.sampled_from(AFTER))]
    parts.insert(draw(st.sampled_from([0, 3])), day.strftime(draw(st.sampled_from(DATE_STYLES))))
    gap = draw(st.sampled_from([" ", "\t", "; ", ", ", " -- ", " - ", " | ", ": ", ","]))
    return gap.join(filter(None, parts)), (day, float(number), bool(sign))


@settings(max_examples=600)
@given(st.lists(written_tests(), min_size=1, max_size=4))
def test_it_never_reads_a_value_other_than_the_one_written(tests):
    reading = read_history("\n".join(line for line, _ in tests), "dmy")
    unread = {line.line for line in reading.skipped if line.may_be_psa}
    expected = {meant for number, (_, meant) in enumerate(tests, 1) if number not in unread}
    assert {(r.date, r.value, r.below_limit) for r in reading.results} == expected
