import json

import numpy as np
import pytest
from scipy.special import expit

from benchmarks.study_tables import trial_table
from models.peann import kernel
from models.peann.analysis import Recipe, analyse
from models.peann.cells import Cells, split_follow_up
from models.peann.offset import departures
from models.simulation.two_peaks import (
    PEAKS,
    TREATMENT_BY_NODES,
    baseline_hazard,
    relative_hazard,
    simulate_trial,
)
from models.survival.spells import Spells
from models.variables import Variable
from tests.support.running import psacast


def test_the_merged_error_and_gradient_match_the_formula_on_unmerged_rows():
    trial = simulate_trial(80, 0)
    x = trial.design()
    cells = Cells.of(x, *split_follow_up(trial.time, trial.event, np.linspace(0, 72, 9)))

    def slow(net):
        w = net[:-1].reshape(2, -1)
        inner = (w[:, 0] + x @ w[:, 1:-2].T)[:, None] + cells.times[:, None] * w[:, -2]
        log_rate = net[-1] + expit(inner) @ w[:, -1]
        return (cells.exposure * np.exp(log_rate) - cells.events * log_rate).sum() + 0.1 * (
            w**2
        ).sum()

    net = np.append(np.random.default_rng(0).normal(size=2 * (x.shape[1] + 3)), -4)
    gradient = np.empty_like(net)
    assert kernel.error(net, cells.problem(np.ones(80), 0.1), gradient) == pytest.approx(slow(net))
    steps = 1e-6 * np.eye(len(net))
    assert gradient == pytest.approx(
        [(slow(net + h) - slow(net - h)) / 2e-6 for h in steps], abs=1e-5
    )


def test_two_peaks_and_an_interaction_are_recovered():
    recipe = Recipe(units=[1, 6], decays=[0.1], starts=3, samples=20)
    trial = simulate_trial(6000, 1)
    shape = analyse(trial, recipe)
    assert shape.units == 6
    time, hazard = np.array([(p.time, p.estimate) for p in shape.control_hazard]).T
    peaks = time[1:-1][(hazard[1:-1] > hazard[:-2]) & (hazard[1:-1] > hazard[2:])]
    assert peaks == pytest.approx(PEAKS, abs=3)
    found = [np.mean([p.estimate for p in g.log_hazard_ratio]) for g in shape.panels[0].subgroups]
    assert found == pytest.approx(TREATMENT_BY_NODES, abs=0.2)
    by_72 = baseline_hazard(np.arange(0.5, 72)).sum()
    truth = 1 - np.exp(-by_72 * relative_hazard(trial.covariates, trial.treatment.values))
    asked = {k: m for v in trial.covariates for k, m in v.groups().items()}[shape.tree.question]
    assert shape.tree.yes.patients == asked.sum()
    assert shape.tree.yes.incidence == pytest.approx(truth[asked].mean(), abs=0.03)


@pytest.mark.parametrize("ratio", [1, 2])
def test_an_offset_is_flat_when_right_and_shows_the_subgroup_that_is_wrong(ratio):
    rng, men, edges = np.random.default_rng(0), 20_000, np.linspace(2, 5, 7)
    rate, group = rng.uniform(0.05, 0.3, men), Variable("g", np.arange(men) % 2.0, ("a", "b"))
    time = 2 + rng.exponential(1 / (rate * ratio**group.values))
    ones = np.ones(men)
    spells = Spells(np.arange(men), 2 * ones, np.minimum(time, 5), time <= 5, ones < 0, ones)
    risk = 1 - np.exp(-rate[:, None] * (edges[1:] - 2))
    _, a, b = departures(spells, edges, risk, [group], 20, 0)
    assert [p.estimate for p in a.log_ratio] == pytest.approx([0] * 6, abs=0.12)
    assert [p.estimate for p in b.log_ratio] == pytest.approx([np.log(ratio)] * 6, abs=0.12)


def test_the_command_reports_and_names_a_missing_value(tmp_path):
    table, report = tmp_path / "trial.csv", tmp_path / "report.html"
    table.write_bytes(trial_table(simulate_trial(200, 0)) + b"3,1,control,,pT2,G1-2,1\n")
    options = "--time months --event relapse --treatment treatment --covariates nodes --units 3"
    command = ["hazard", table, *options.split(), "--decay", 0.1, "--starts", 2, "--bootstrap", 20]
    assert "row 202, column nodes: the value is missing" in psacast(*command, status=2).stderr
    found = json.loads(psacast(*command, "--drop-incomplete", "--json", "--report", report).stdout)
    assert (found["patients"], found["control"]) == (200, "treatment = control")
    assert set(found["log_hazard_ratio"][0]) == {"time", "estimate", "lower", "upper"}
    assert "Simulated data" in report.read_text()
