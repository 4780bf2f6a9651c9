"""`psacast regimes`, and the regimes that `psacast fit` adds."""

import json
from dataclasses import replace

import numpy as np
import pytest

from app.cli.fit import _with_regimes
from app.reading.model import read_model
from models.joint import file
from models.simulation.observe import simulate
from tests.support.running import psacast


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    """The cohort behind the reference model."""
    folder = tmp_path_factory.mktemp("reference")
    psacast("simulate", folder, "--patients", 2400, "--seed", 0)
    return folder


def test_it_prints_a_table_and_writes_a_report_that_stands_alone(cohort, tmp_path):
    options = ("--thresholds", "10,3,5", "--horizon", 7.5, "--estimator", "logistic")
    printed = psacast("regimes", cohort, *options, cwd=tmp_path).stdout
    for words in ("Simulated data", "in the 7.5 after", "Years on ADT", "death from another cause"):
        assert words in printed
    report = (tmp_path / "regimes-report.html").read_text()
    assert report.count("<svg") == 3
    assert "Simulated data" in report
    assert "src=" not in report
    assert "<link" not in report


def test_attaching_gives_the_bundled_results(cohort, reference, tmp_path):
    path = tmp_path / "model"
    path.write_bytes(file.to_bytes(replace(reference, regimes=None)))
    command = ("regimes", cohort, "--attach", path, "--json")
    result = json.loads(psacast(*command, cwd=tmp_path).stdout)
    model = read_model(path)
    assert result["model_id"] == model.id
    assert model.header == reference.header
    assert [regime["rmst"]["estimate"] for regime in result["regimes"]] == pytest.approx(
        [regime.rmst.estimate for regime in reference.regimes.population.regimes], abs=0.002
    )
    assert "--force" in psacast(*command, cwd=tmp_path, status=2).stderr


def test_simulated_results_cannot_join_a_clinical_model(cohort, reference, tmp_path):
    header = reference.header.model_copy(update={"training_data": "clinical"})
    content = file.to_bytes(replace(reference, header=header, regimes=None))
    (tmp_path / "model").write_bytes(content)
    done = psacast("regimes", cohort, "--attach", "model", "--force", cwd=tmp_path, status=2)
    assert "marked as simulated" in done.stderr
    assert (tmp_path / "model").read_bytes() == content


@pytest.mark.parametrize(
    ("option", "value", "cause"),
    [("--thresholds", "3,nan", "'nan' is not one"), ("--horizon", 25, "longest horizon")],
)
def test_bad_options_are_named(cohort, tmp_path, option, value, cause):
    assert cause in psacast("regimes", cohort, option, value, cwd=tmp_path, status=2).stderr
    assert not list(tmp_path.iterdir())


def test_a_fit_too_small_for_regimes_keeps_its_model(reference):
    bare, cohort = replace(reference, regimes=None), simulate(400, 0)[0]
    assert _with_regimes(bare, cohort, 0)[0].regimes.population.patients == 400
    model, reason = _with_regimes(bare, cohort.where(np.arange(400) < 80), 0)
    assert model is bare
    assert "need 100 men" in reason


def test_the_report_never_replaces_an_input(cohort, reference, tmp_path):
    model = tmp_path / "model"
    model.write_bytes(file.to_bytes(reference))
    for path in (cohort / "psa.csv", model):
        options = ("--attach", model, "--report", path, "--force")
        assert "one of the input files" in psacast("regimes", cohort, *options, status=2).stderr
