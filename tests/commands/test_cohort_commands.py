import csv
import json
import shutil

import numpy as np
import pytest

from app.reading.cohort import read_cohort
from models.simulation.observe import simulate
from tests.support.running import psacast


def test_simulate_writes_the_cohort_it_drew_and_does_not_overwrite(cohort_folder):
    read, (drawn, _) = read_cohort(cohort_folder), simulate(300, seed=3)
    assert read.cohort.simulated
    assert not any(read.set_aside.values())
    assert read.cohort.tests.psa == pytest.approx(drawn.tests.psa)
    assert read.cohort.patients.followup == pytest.approx(drawn.patients.followup, abs=1e-5)
    assert "--force" in psacast("simulate", cohort_folder, status=2).stderr


def test_simulate_can_give_the_truth(tmp_path):
    psacast("simulate", tmp_path, "--patients", 200, "--truth")
    with (tmp_path / "truth.csv").open() as file:
        rows = list(csv.DictReader(file))
    never, early = (
        np.array([float(row[name] or "inf") for row in rows])
        for name in ("recurrence_years_untreated", "recurrence_years_above_3")
    )
    assert (early >= never).all()
    assert (early > never).any()


def test_check_summarises_a_good_cohort(cohort_folder):
    report = json.loads(psacast("check", cohort_folder, "--json").stdout)
    assert (report["problems"], report["summary"]["patients"]) == ([], 300)


def test_check_lists_every_problem(cohort_folder, tmp_path):
    shutil.copytree(cohort_folder, tmp_path, dirs_exist_ok=True)
    with (tmp_path / "psa.csv").open("a") as file:
        file.writelines(f"stranger{i},1,1\n" for i in range(80))
    done = psacast("check", tmp_path, "--json", status=2)
    assert len(json.loads(done.stdout)["problems"]) == done.stderr.count("is unknown") == 80


def test_a_cohort_with_no_events_cannot_be_fitted(tmp_path):
    (tmp_path / "psa.csv").write_text("patient_id,years,psa\n")
    (tmp_path / "patients.csv").write_text(
        "patient_id,baseline_psa,t_stage,gleason,followup_years,recurrence,salvage_adt_years\n"
        "a,5,T1,6,3,0,\n"
    )
    assert "no recurrences" in psacast("check", tmp_path, status=2).stderr
    assert "no recurrences" in psacast("fit", tmp_path, "--out", tmp_path / "m", status=2).stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["patients.csv", "psa.csv"]
