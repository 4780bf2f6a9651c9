import csv
import json

import pytest

from tests.support.requests import example, series, settled
from tests.support.running import psacast

PATIENTS = """\
patient_id,baseline_psa,t_stage,gleason,followup_years,recurrence,salvage_adt_years
=stable,10.3,T3,7,9,1,
jumped,10.3,T3,7,9,0,
recurred,10.3,T3,7,4,1,
treated,10.3,T3,7,9,0,3
no_grade,10.3,T3,,9,0,
"""


def test_one_man_gets_the_answer_that_the_api_gives(client, tmp_path):
    path = tmp_path / "man.json"
    path.write_text("\ufeff" + json.dumps(example()))
    printed = json.loads(psacast("predict", path, "--json").stdout)
    assert printed == client.post("/api/v1/predictions", json=example()).json()
    text = psacast("predict", path).stdout
    assert f"{printed['recurrence']['probability']:.1%}" in text
    assert "simulated data" in text
    assert "another cause" in text


def test_a_jump_is_withheld(tmp_path):
    path = tmp_path / "man.json"
    path.write_text(json.dumps(series([*settled(12), 30])))
    done = psacast("predict", path, "--json", status=2)
    assert json.loads(done.stdout)["errors"][0]["code"] == "psa_rising_beyond_model"
    assert "see your doctor soon" in done.stderr


def test_a_cohort_is_scored_from_what_was_known_then(client, tmp_path):
    values = settled(8)
    rows = [(man, (i + 1) / 2, v) for man in ("=stable", "jumped") for i, v in enumerate(values)]
    rows += [("=stable", 4.5, 50), ("jumped", 4, 30)]
    (tmp_path / "patients.csv").write_text(PATIENTS)
    with (tmp_path / "psa.csv").open("w") as file:
        csv.writer(file).writerows([("patient_id", "years", "psa"), *rows])
    psacast("predict", tmp_path, "--at", 4, "--out", tmp_path / "risks.csv")
    with (tmp_path / "risks.csv").open() as file:
        stable, jumped, no_grade = csv.DictReader(file)

    alone = client.post("/api/v1/predictions", json=series(values)).json()
    assert (stable["patient_id"], stable["status"]) == ("'=stable", "ok")
    assert float(stable["probability"]) == pytest.approx(
        alone["recurrence"]["probability"], abs=5e-4
    )
    assert (stable["model_id"], stable["training_data"]) == (alone["model"]["id"], "simulated")
    assert (jumped["status"], jumped["probability"]) == ("psa_rising_beyond_model", "")
    assert (no_grade["status"], no_grade["probability"]) == ("missing_field", "")
    overwriting = psacast("predict", tmp_path, "--at", 4, "--out", tmp_path / "psa.csv", status=2)
    assert "input files" in overwriting.stderr
