"""What `psacast fit` refuses. The fit that succeeds is in tests/browser/test_installed.py."""

import shutil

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
