"""`psacast fit`. The parametric fit that succeeds is in tests/browser/test_installed.py."""

import json
import shutil

import numpy as np
import pytest

from app.prediction.served import ServedModel
from app.reading.model import read_model
from tests.prediction.test_guard import WITHHELD, outcome
from tests.support.requests import series
from tests.support.running import psacast


def test_a_run_that_does_not_converge_samples_on_and_then_writes_nothing(cohort_folder, tmp_path):
    short = ("--draws", 20, "--tune", 30, "--attempts", 2)
    done = psacast("fit", cohort_folder, "--out", tmp_path / "model", *short, status=1)
    assert done.stderr.count("Sampling") == 2
    assert "did not converge" in done.stderr
    assert not list(tmp_path.iterdir())


def test_a_simulated_cohort_cannot_be_called_clinical(cohort_folder, tmp_path):
    command = ("fit", cohort_folder, "--out", tmp_path / "model", "--training-data", "clinical")
    assert "marked as simulated" in psacast(*command, status=2).stderr


def test_a_model_file_is_not_overwritten(cohort_folder, tmp_path):
    (tmp_path / "model").write_text("kept")
    assert "--force" in psacast("fit", cohort_folder, "--out", tmp_path / "model", status=2).stderr
    assert (tmp_path / "model").read_text() == "kept"


def test_a_missing_covariate_stops_the_fit(cohort_folder, tmp_path):
    shutil.copytree(cohort_folder, tmp_path, dirs_exist_ok=True)
    with (tmp_path / "patients.csv").open("a") as file:
        file.write("extra,,T1,6,3,0,,70,0,1\n")
    message = psacast("fit", tmp_path, "--out", tmp_path / "model", status=2).stderr
    assert "row 302, column baseline_psa" in message
    assert "--drop-incomplete" in message


@pytest.mark.parametrize(
    ("kind", "scenario", "options"),
    [("spline", "initial-adt", []), ("takeoff", "takeoff", ["--trajectory", "takeoff"])],
)
def test_a_curve_that_can_bend_is_fitted_and_follows_a_late_rise(tmp_path, kind, scenario, options):
    model = tmp_path / "model"
    psacast("simulate", tmp_path, "--patients", 350, "--scenario", scenario, "--seed", 1)
    command = ("fit", tmp_path, "--out", model, "--no-regimes", *options)
    card = json.loads(psacast(*command, "--json").stdout)
    parameters = card["parameters"]
    assert card["specification"]["trajectory"]["kind"] == kind
    assert parameters["salvage_adt"]["lower"] < np.log(0.24) < parameters["salvage_adt"]["upper"]
    assert parameters["error_scale"]["mean"] == pytest.approx(0.21, abs=0.04)

    served = ServedModel(read_model(model))

    def risk(values, **changes):
        return outcome(served, series(values, initial_adt=scenario == "initial-adt", **changes))

    assert risk([0.5] * 12) < 0.1
    assert risk([0.5] * 7 + [0.8, 1.3, 2.1, 3.4, 5.5]) > 0.25
    if kind == "spline":
        assert risk([0.1, 0.1, 0.3, 0.6, 1.2, 2], t_stage="T1", gleason=6) == WITHHELD
