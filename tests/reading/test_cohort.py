import datetime
from dataclasses import asdict

import numpy as np
import openpyxl
import pytest

from app.reading.cohort import read_cohort
from app.reading.problems import BadFileError

PATIENTS = """\
patient_id,baseline_psa,t_stage,gleason,followup_years,recurrence,salvage_adt_years
007,10.5,cT2b,3+4,4,1,2
7,6,1,6,8,0,
x,20,T3,9,4,1,5
"""
PSA = """\
patient_id,years,psa
7,4,<0.1
007,1.5,2.25
007,-0.5,11
007,3,0.2
7,1,0
7,9,4
"""
DATED = """\
patient_id,baseline_psa,t_stage,gleason,radiotherapy_end,followup_date,recurrence,salvage_adt_date
a,5,T1,6,{},{},0,
"""


@pytest.fixture
def read(tmp_path):
    def read(patients=PATIENTS, psa=PSA, **options):
        (tmp_path / "patients.csv").write_bytes(patients.encode())
        (tmp_path / "psa.csv").write_bytes(psa.encode())
        return read_cohort(tmp_path, **options)

    return read


def with_column(name, *cells):
    lines = PATIENTS.splitlines()
    return "\n".join(f"{line},{cell}" for line, cell in zip(lines, (name, *cells), strict=True))


def test_reads_the_format_and_counts_what_it_sets_aside(read):
    found = read()
    men, tests = found.cohort.patients, found.cohort.tests
    assert men.patient_id.tolist() == ["007", "7", "x"]
    assert (men.t_stage.tolist(), men.gleason.tolist()) == ([2, 1, 3], [7, 6, 9])
    assert men.salvage_adt_start.tolist() == [2, np.inf, np.inf]
    assert (tests.man.tolist(), tests.years.tolist()) == ([0, 1, 1], [1.5, 1, 4])
    assert (tests.psa.tolist(), tests.below_limit.tolist()) == ([2.25, 0.1, 0.1], [0, 1, 1])
    assert {name for name, count in found.set_aside.items() if count == 1} == {
        "psa_before_radiotherapy_end",
        "psa_after_salvage_adt",
        "psa_after_followup",
        "salvage_adt_after_followup",
    }


@pytest.mark.parametrize(
    "save",
    [
        pytest.param(lambda t: t.replace(",", ";").replace(".", ","), id="decimal commas"),
        pytest.param(lambda t: "\ufeff" + t.replace("\n", "\r\n"), id="BOM and CRLF"),
        pytest.param(lambda t: t.replace(",", "\t"), id="tabs"),
        pytest.param(lambda t: t.replace("patient_id,", " Patient ID , "), id="header spelling"),
        pytest.param(
            lambda t: t.replace("patient_id", "PatientID").replace("up_years", "-up (years)"),
            id="headers run together or with units",
        ),
        pytest.param(lambda t: "Export, 2024\n\n" + t.replace("\n", "\n,,\n"), id="title, gaps"),
        pytest.param(lambda t: t.replace("4,1,", "4,Yes,").replace("8,0,", "8,no,"), id="yes/no"),
    ],
)
def test_files_as_people_save_them_read_the_same(read, save):
    np.testing.assert_equal(asdict(read(save(PATIENTS), save(PSA)).cohort), asdict(read().cohort))


def test_a_workbook_with_real_dates_and_numbers(tmp_path):
    book, day = openpyxl.Workbook(), datetime.date
    patients, psa = book.create_sheet("Patients"), book.create_sheet("PSA")
    patients.append(DATED.splitlines()[0].split(","))
    patients.append([7, 1.234, 2, 7, day(2012, 3, 4), day(2016, 3, 4), True, None])
    psa.append(["patient_id", "date", "psa"])
    psa.append([7, datetime.datetime(2016, 3, 4, 9, 30), "<0,1"])
    book.save(tmp_path / "cohort.xlsx")
    cohort = read_cohort(tmp_path / "cohort.xlsx").cohort
    assert (cohort.patients.patient_id[0], cohort.patients.baseline_psa[0]) == ("7", 1.234)
    assert (cohort.patients.followup[0], cohort.tests.years[0]) == (4, 4)
    assert cohort.tests.below_limit[0]


@pytest.mark.parametrize(
    ("start", "end", "order"),
    [
        ("2012-03-04", "2016-03-04", None),
        ("40972", "2016-03-04", None),
        ("13.3.2012", "13.03.2016", None),
        ("3/13/12", "March 13, 2016", None),
        ("04-Mar-2012", "04/03/2016", "dmy"),
    ],
)
def test_dates_stand_in_for_years(read, start, end, order):
    found = read(DATED.format(start, f'"{end}"'), "patient_id,years,psa", date_order=order)
    assert found.cohort.patients.followup.tolist() == [4]


def test_day_and_month_are_never_guessed(read):
    with pytest.raises(BadFileError, match=r"row 2, column followup_date.*--date-order"):
        read(DATED.format("2012-03-04", "04/03/2016"), "patient_id,years,psa")


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("patients", "6,8,0", "6,-8,0", "row 3, column followup_years: the time is negative"),
        ("patients", "6,8,0", "6,2920,0", "row 3, column followup_years: .* days or months"),
        ("patients", "6,8,0,", "6,8,0,0", "row 3, column salvage_adt_years: .* empty for never"),
        ("patients", "x,20", "7,20", "row 4, column patient_id: '7' is repeated from row 3"),
        ("patients", "4,1,5", "4,2,5", "row 4, column recurrence: '2' is not 1 or 0"),
        ("patients", "T3,9", "T3,11", "row 4, column gleason"),
        ("patients", "10.5", "10,5", "row 2: has more cells than the header"),
        ("patients", "salvage_adt_years", "adt", "column salvage_adt_years: the column is missing"),
        ("patients", "t_stage", "gleason", "row 1, column gleason: appears twice"),
        ("psa", "7,9,4", "07,9,4", "row 7, column patient_id: '07' is unknown"),
        ("psa", "7,9,4", "7,9,-4", "row 7, column psa: '-4' is not a possible PSA"),
        ("psa", "7,9,4", "7,9,undetectable", "row 7, column psa: .*a limit such as <0.1"),
        ("psa", "7,9,4", "7,9,inf", "row 7, column psa"),
        ("psa", "7,9,4", '7,9,"1,234"', "row 7, column psa: '1,234' could mean 1234"),
        ("psa", "7,1,0", '7,1,"0', "row 6: .*quotation marks"),
    ],
)
def test_impossible_data_is_refused_by_row(read, file, old, new, message):
    text = {"patients": PATIENTS, "psa": PSA}[file].replace(old, new)
    with pytest.raises(BadFileError, match=f"{file}.csv, {message}"):
        read(**{file: text})


def test_every_problem_is_found_in_one_pass(read):
    with pytest.raises(BadFileError) as caught:
        read(PATIENTS.replace("T3,9", "T7,x"), PSA.replace("2.25", "high"))
    found = [(problem.row, problem.column) for problem in caught.value.problems]
    assert found == [(4, "t_stage"), (4, "gleason"), (3, "psa")]


def test_unknown_salvage_adt_is_missing_and_not_never(read):
    found = read(PATIENTS.replace("8,0,", "8,0,unknown").replace("x,20", "x,"))
    assert found.cohort.patients.complete.tolist() == [True, False, False]
    assert [(p.row, p.column) for p in found.missing] == [
        (3, "salvage_adt_years"),
        (4, "baseline_psa"),
    ]


def test_grade_groups_under_the_name_gleason_are_refused(read):
    groups = PATIENTS.replace("3+4", "2").replace("1,6,8", "1,2,8").replace("T3,9", "T3,5")
    with pytest.raises(BadFileError, match="name the column grade_group"):
        read(groups)
    assert read(groups.replace("gleason", "grade_group")).cohort.patients.gleason.tolist() == [
        7,
        7,
        9,
    ]


def test_doses_become_eqd2(read):
    found = read(with_column("dose_gy,fractions", "60,20", "74,", "78,39"))
    assert found.cohort.patients.eqd2_gy == pytest.approx([60 * (3 + 1.5) / 3.5, 74, 78])
    assert "2 Gy fractions" in found.notes[0]


def test_a_mixed_cohort_needs_a_population(read):
    mixed = with_column("initial_adt", "1", "0", "0")
    with pytest.raises(BadFileError, match="--population"):
        read(mixed)
    cohort = read(mixed, population="radiotherapy_alone").cohort
    assert (cohort.patients.patient_id.tolist(), cohort.tests.man.tolist()) == (["7", "x"], [0, 0])


@pytest.mark.parametrize("column", ["Prostatectomy", "brachytherapy", "spread"])
def test_men_whom_the_model_is_not_for_are_refused(read, column):
    with pytest.raises(BadFileError, match="not for such men") as caught:
        read(with_column(column, "no", "yes", ""))
    assert [problem.row for problem in caught.value.problems] == [3]
    assert not read(with_column(column, "0", "0", "")).notes


def test_an_optional_column_is_never_passed_over_in_silence(read):
    assert read(with_column("Dose (Gy)", "70", "74", "78")).cohort.patients.eqd2_gy[0] == 70
    with pytest.raises(BadFileError, match="--population"):
        read(with_column("InitialADT", "1", "0", "0"))
    assert "not used: 'hormones'" in read(with_column("Hormones", "1", "0", "0")).notes[0]
    with pytest.raises(BadFileError, match=r"row 3, .* salvage_adt_date gives a day"):
        read(with_column("salvage_adt_date", "", "2015-01-01", ""))


@pytest.mark.parametrize(("column", "no", "yes"), [("below_limit", "", "yes"), ("sign", "=", "<")])
def test_a_limit_marked_in_its_own_column_is_kept(read, column, no, yes):
    found = read(psa=f"patient_id,years,{column},psa\n7,1,{no},0.4\n7,2,{yes},0.2")
    assert (found.cohort.tests.below_limit.tolist(), found.notes) == ([False, True], [])


def test_a_result_in_another_unit_is_refused(read):
    with pytest.raises(BadFileError, match="row 3, column unit: 'pg/mL'") as caught:
        read(psa="patient_id,years,psa,Unit\n7,1,0.4,µg/L\n7,2,35,pg/mL")
    assert len(caught.value.problems) == 1


@pytest.mark.parametrize(
    "psa",
    [
        "patient_id,years,psa,notes\n7,1,0.5,\n7,2,1,2,\n7,3,0.7,\n",
        "patient_id,years,psa,notes\n7,1,0.5\n7,2,1,2\n7,3,0.7,repeat\n",
        "patient_id,years,psa,,notes\n7,1,0.5,,\n7,2,<0,1,\n",
        "patient_id,years,psa,\n7,1,0.5,\n7,2,1,2\n",
        "patient_id,years,psa,notes\n7,1,0.5,\n7,2,5,1.2,\n7,3,0.7,\n",
    ],
)
def test_a_number_split_by_its_decimal_comma_is_an_error(read, psa):
    with pytest.raises(BadFileError, match=r"psa.csv, row 3.*decimal comma"):
        read(psa=psa)


def test_a_true_column_of_whole_numbers_may_follow_the_psa(read):
    found = read(psa='patient_id,years,psa,visit\n7,1,0.5,1,\n7,2,1,2,\n7,3,"1,2",3,\n')
    assert found.cohort.tests.psa.tolist() == [0.5, 1, 1.2]
