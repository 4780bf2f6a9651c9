import csv
import json
import re
from dataclasses import replace

import numpy as np
import pytest

from app.cli import cohort_files
from app.prediction.cohort import Scorer
from app.prediction.served import ServedModel
from app.reading.model import read_model
from app.validation.run import PHOENIX_DATES, Plan, cohort_cautions, predictions, validate
from models.cohort.course import meets_phoenix
from models.cohort.records import Tests
from models.errors import InputError
from models.joint import file
from models.joint.fit.training import describe
from models.simulation.observe import observe, simulate
from models.simulation.reference import reference_truth
from models.validation.outcomes import FollowUp
from models.validation.recalibration import recalibrate
from tests.support.running import psacast


def written(cohort, folder):
    folder.mkdir()
    (folder / "patients.csv").write_bytes(cohort_files.patients(cohort))
    (folder / "psa.csv").write_bytes(cohort_files.psa(cohort))
    return folder


@pytest.fixture(scope="module")
def validated(tmp_path_factory, reference):
    folder = tmp_path_factory.mktemp("validated")
    test, train = (written(simulate(1200, seed)[0], folder / str(seed)) for seed in (31, 32))
    (folder / "model").write_bytes(file.to_bytes(reference))
    outputs = ("--report", folder / "report.html", "--attach", folder / "model")
    options = ("--landmark", "3,4", "--bootstrap", 50, "--cohort-name", "<Ward>", "--json")
    return folder, json.loads(
        psacast("validate", test, "--train", train, *outputs, *options).stdout
    )


def test_validate_scores_three_models_with_intervals(validated):
    found = validated[1]
    assert [landmark["landmark_years"] for landmark in found["landmarks"]] == [3, 4]
    for scores in found["models"].values():
        assert all(s["lower"] < s["estimate"] < s["upper"] for s in scores.values())
    auc = {name: scores["auc"]["estimate"] for name, scores in found["models"].items()}
    assert auc["joint"] > auc["landmark_cox"] > auc["baseline_cox"] > 0.6
    gap = found["differences"]["baseline_cox"]["auc"]
    assert gap["estimate"] == pytest.approx(auc["joint"] - auc["baseline_cox"], abs=1e-4)
    first = found["landmarks"][0]
    assert (
        sum(group["patients"] for group in first["risk_groups"] + first["without_risk"])
        == first["at_risk"]
    )
    assert 0.93 < first["psa_band_coverage"]["estimate"] < 0.98
    assert len(first["by_salvage_adt"]) == 4


def test_the_report_is_self_contained_and_says_simulated(validated):
    page = (validated[0] / "report.html").read_text()
    assert page.count("<svg") >= 4
    assert "Simulated data" in page
    assert not re.search(r'(src|href)="http|\bnan\b', page)


def test_attaching_keeps_the_id_and_says_that_the_data_were_simulated(validated, reference):
    model = read_model(validated[0] / "model")
    (summary,) = model.header.validations
    assert model.id == reference.id
    assert (summary.cohort_name, summary.data) == ("<Ward>", "simulated")
    assert summary.landmarks[0].auc.model_dump() == validated[1]["models"]["joint"]["auc"]


def test_attaching_never_replaces_a_validation_or_another_model_unasked(validated):
    folder = validated[0]
    command = ("validate", folder / "31", "--attach", folder / "model", "--json")
    assert "--force" in psacast(*command, "--cohort-name", "<Ward>", status=2).stderr
    assert "leave out --model" in psacast(*command, "--model", folder / "m", status=2).stderr


def test_nothing_after_the_landmark_changes_a_risk(served):
    cohort, _ = simulate(60, seed=2)
    tests = cohort.tests
    changed = Tests(
        tests.man, tests.years, np.where(tests.years > 3, 99, tests.psa), tests.below_limit
    )
    scorer = Scorer(served, 3, 0)
    np.testing.assert_equal(
        predictions(scorer, replace(cohort, tests=changed), 3).risk,
        predictions(scorer, cohort, 3).risk,
    )


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        (Plan(landmarks=[40]), "Nobody is at risk at year 40"),
        (Plan(), "Too few events"),
        (Plan(data="clinical"), "marked as simulated"),
    ],
)
def test_what_cannot_be_validated_gets_a_reason(served, plan, message):
    with pytest.raises(InputError, match=message):
        validate(served, simulate(40, seed=1)[0], None, plan)


def test_weighting_under_a_firm_rule_for_adt_is_flagged():
    cohort, men = simulate(2000, seed=4)
    firm = observe(men, men.first_rise_above(3) + 0.1)
    for group, flagged in ((cohort, False), (firm, True)):
        at_risk = np.flatnonzero(group.at_risk(3))
        assert FollowUp(group, "weight").outcomes(at_risk, 3, 3).unmatched is flagged


def test_recurrences_on_phoenix_dates_are_noticed_and_stay_with_a_recalibrated_model(
    reference, cohort_folder, tmp_path
):
    cohort, _ = simulate(200, seed=3)
    assert not cohort_cautions(cohort)
    for index in range(len(cohort)):
        history = cohort.man(index, np.inf).history
        for years in history.years[meets_phoenix(history)][:1]:
            cohort.patients.followup[index], cohort.patients.recurred[index] = years, True
    assert [caution.code for caution in cohort_cautions(cohort)] == [PHOENIX_DATES]
    moved = recalibrate(reference, cohort, name="Ours", data="simulated", seed=0)
    served = ServedModel(file.from_bytes(file.to_bytes(moved)))
    assert served.card.recalibration.recurrences_on_phoenix_dates
    assert "fitted_to_psa_failure" in [caution.code for caution in served.cautions]
    assert describe(cohort, 0).recurrences_on_phoenix_dates

    model, out = tmp_path / "model", tmp_path / "risks.csv"
    model.write_bytes(file.to_bytes(moved))
    said = psacast("predict", cohort_folder, "--at", 6, "--out", out, "--model", model).stdout
    assert "Its risks may be too high." in said
    assert all("fitted_to_psa_failure" in row for row in out.read_text().splitlines()[1:])


def test_the_endpoint_is_the_first_test_with_a_risk_above_the_level(
    served, cohort_folder, tmp_path
):
    out = tmp_path / "endpoints.csv"
    psacast(
        "validate",
        cohort_folder,
        "--endpoints",
        out,
        "--horizon",
        5,
        "--landmark",
        2,
        "--bootstrap",
        50,
        cwd=tmp_path,
    )
    with out.open() as rows:
        index, row = next(
            (i, r)
            for i, r in enumerate(csv.DictReader(rows))
            if float(r["passed_years"] or 0) > 2 and not r["withheld_years"]
        )
    cohort, _ = simulate(300, seed=3)
    alone, scorer = cohort.where(np.arange(300) == index), Scorer(served, 5, 0)
    times = alone.tests.years[alone.tests.years < float(row["passed_years"]) + 1e-4]
    risks = [scorer.risks(alone, years)[0].risk[0] for years in times]
    assert max(risks[:-1]) <= 0.1 < risks[-1] == pytest.approx(float(row["probability"]), abs=1e-3)


def test_recalibration_finds_a_tripled_hazard_with_honest_uncertainty(validated):
    truth, old = reference_truth(), read_model(validated[0] / "model")
    baseline = truth.parameters.log_baseline_hazard + np.log(3)
    tripled = replace(truth, parameters=replace(truth.parameters, log_baseline_hazard=baseline))
    cohort = replace(simulate(400, seed=6, truth=tripled)[0], simulated=False)
    new = recalibrate(old, cohort, name="Ours", data="clinical", seed=0)
    found = new.header.recalibration
    assert found.hazard_ratio.lower < 3 < found.hazard_ratio.upper
    width = np.log(found.hazard_ratio.upper / found.hazard_ratio.lower) / 3.92
    assert 1 < width * found.recurrences**0.5 < 2
    assert new.header.training_data == "simulated"
    assert not {"validations", "regimes"} & new.header.model_dump(exclude_none=True).keys()
    assert new.id != old.id == found.of_model


def test_recalibrate_writes_a_model_that_loads(cohort_folder, tmp_path):
    printed = json.loads(
        psacast("recalibrate", cohort_folder, "--out", tmp_path / "m", "--json").stdout
    )
    assert read_model(tmp_path / "m").id == printed["id"]
    assert (
        printed["recalibration"]["hazard_ratio"]["lower"]
        < 1
        < printed["recalibration"]["hazard_ratio"]["upper"]
    )


def test_salvage_effect_sees_through_the_confounding(tmp_path):
    cohort, report = (
        written(simulate(5000, seed=8)[0], tmp_path / "cohort"),
        tmp_path / "report.html",
    )
    found = json.loads(psacast("salvage-effect", cohort, "--report", report, "--json").stdout)
    assert found["naive"]["lower"] > 1
    for method in ("two_stage", "sequential_stratification"):
        assert found[method]["lower"] < 0.24 < found[method]["upper"] < 0.45
    assert 0.2 < found["marginal_structural"]["hazard_ratio"] < 0.6
    assert "Simulated data" in report.read_text()


def test_salvage_effect_warns_of_a_small_cohort(tmp_path):
    cohort = written(simulate(600, seed=1)[0], tmp_path / "cohort")
    report = tmp_path / "report.html"
    found = json.loads(psacast("salvage-effect", cohort, "--report", report, "--json").stdout)
    assert any("can be far off" in note for note in found["notes"])
    assert "can be far off" in report.read_text().partition("<svg")[0]


def test_salvage_effect_with_too_few_treated_men_gets_a_reason(tmp_path):
    cohort = written(simulate(30, seed=1)[0], tmp_path / "cohort")
    assert "Too few men who had salvage ADT" in psacast("salvage-effect", cohort, status=2).stderr
