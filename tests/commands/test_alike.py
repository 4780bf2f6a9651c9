"""What the commands share: their options, their failures and their account of a cohort."""

import json
import shutil

import pytest
from typer.testing import CliRunner

from app.cli.main import cli
from models.joint import file
from tests.support.model_files import altered

OUT = "--out out"
WITH_A_MISSING_FILE = [
    "predict absent.json",
    f"predict absent --at 3 {OUT}",
    "check absent",
    "regimes absent",
    "validate absent",
    "salvage-effect absent",
    f"fit absent {OUT}",
    f"recalibrate absent {OUT}",
    f"import-posterior absent --cohort absent --level-link identity --error-df 5 {OUT}",
    "hazard absent --time t --event e --treatment a",
    "dose-delay absent --id i --cycle c --dose d --delay l --outcome o --confounders x",
]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(command, status=0):
    """Give the one JSON document that a command prints, and its standard error."""
    done = CliRunner().invoke(cli, [*command.split(), "--json"], catch_exceptions=False)
    assert done.exit_code == status, done.stderr
    return json.loads(done.stdout), done.stderr


@pytest.mark.parametrize("command", WITH_A_MISSING_FILE)
def test_a_missing_file_is_an_error_in_the_json_too(command):
    document, said = run(command, 2)
    (error,) = document["errors"]
    assert (error["code"], error["field"]) == ("invalid_file", None)
    assert error["message"].startswith("absent")
    assert error["message"] in said


@pytest.mark.parametrize("command", ["predict", "validate", "regimes"])
@pytest.mark.parametrize(
    ("value", "words"), [(0, "greater than"), (31, "equal to 30"), ("nan", "should be")]
)
def test_a_bad_horizon_is_worded_alike(command, value, words):
    (error,) = run(f"{command} absent --horizon {value}", 2)[0]["errors"]
    assert (error["code"], error["field"]) == ("invalid_option", "--horizon")
    assert error["message"].startswith("Invalid value for '--horizon'")
    assert words in error["message"]


@pytest.mark.parametrize(
    ("command", "option"), [("validate --at 99", "--landmark"), (f"predict {OUT}", "--at")]
)
def test_an_option_that_the_command_checks_is_named_too(command, option, cohort_folder):
    (error,) = run(f"{command} {cohort_folder}", 2)[0]["errors"]
    assert (error["code"], error["field"]) == ("invalid_option", option)


@pytest.mark.parametrize(
    "command", [f"predict {OUT} --landmark 59", "validate --at 59"], ids=["predict", "validate"]
)
def test_at_and_landmark_stand_for_each_other(command, cohort_folder):
    (error,) = run(f"{command} {cohort_folder}", 2)[0]["errors"]
    assert error["code"] == "invalid_input"
    assert error["message"].startswith("Nobody")
    assert " 59" in error["message"]


@pytest.mark.parametrize(
    "command",
    [
        "validate --landmark 3 --horizon 6 --bootstrap 50",
        "regimes --thresholds 5 --estimator none",
        f"recalibrate {OUT}",
    ],
)
def test_the_json_counts_what_was_left_out(command, cohort_folder, tmp_path):
    shutil.copytree(cohort_folder, tmp_path / "cohort")
    patients = tmp_path / "cohort/patients.csv"
    patients.write_text(patients.read_text().replace(",T2,", ",,", 2))
    document, said = run(f"{command} cohort --drop-incomplete")
    assert (document["summary"]["patients"], document["dropped_incomplete"]) == (300, 2)
    assert not any(document["set_aside"].values())
    assert "Left out 2 men" in said


def test_recalibrating_on_clean_data_keeps_the_warning_of_psa_failures(cohort_folder, tmp_path):
    (tmp_path / "old").write_bytes(altered({"training": {"recurrences_on_phoenix_dates": True}}))
    document, _ = run(f"recalibrate {cohort_folder} --model old {OUT}")
    assert "recurrences_on_phoenix_dates" not in document["recalibration"]
    assert "fitted_to_psa_failure" in [warning["code"] for warning in document["warnings"]]


def test_a_new_model_is_printed_with_its_warnings(cohort_folder, monkeypatch):
    doubtful = file.from_bytes(altered({"training": {"recurrences_on_phoenix_dates": True}}))
    monkeypatch.setattr("models.joint.fit.fitting.fit", lambda *_: doubtful)
    command = f"fit {cohort_folder} --no-regimes --force {OUT}"
    document, _ = run(command)
    assert (document["dropped_incomplete"], document["file"]) == (0, "out")
    assert "fitted_to_psa_failure" in [warning["code"] for warning in document["warnings"]]
    printed = CliRunner().invoke(cli, command.split()).stdout
    assert "Its risks may be too high." in printed
    assert printed.endswith(f"Wrote model {document['id']} to out\n")
