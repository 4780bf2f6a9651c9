import json

import numpy as np
import pytest
from scipy.special import expit

from app.reading.study import Study
from app.reading.trial import TrialColumns, read_trial
from benchmarks.hazard import one_trial
from benchmarks.study_tables import trial_table
from models.errors import InputError
from models.peann import kernel
from models.peann.analysis import DECAYS, UNITS, Recipe, analyse
from models.peann.cells import Cells, split_follow_up
from models.peann.offset import departures
from models.peann.trial import Trial
from models.simulation.trials import (
    PEAKS,
    TREATMENT_BY_NODES,
    cumulative_hazard,
    fading,
    simulate_trial,
    two_peaks,
)
from models.survival.spells import Spells
from models.variables import Variable
from tests.support.running import ROOT, psacast


def test_the_merged_error_and_gradient_match_the_formula_on_unmerged_rows():
    trial = simulate_trial(80, 0)
    x = trial.design()
    cells = Cells.of(x, *split_follow_up(trial.time, trial.event, np.linspace(0, 72, 9)))

    direct = np.column_stack([np.ones(80), x, x[:, :1] * x[:, 1:]])
    rng, hidden = np.random.default_rng(0), 2 * (x.shape[1] + 3)
    net = rng.normal(size=hidden + direct.shape[1]) / 2
    net[hidden], decays, gradient = -4, rng.random(len(net)), np.empty_like(net)

    def slow(net):
        w = net[:hidden].reshape(2, -1)
        inner = (w[:, 0] + x @ w[:, 1:-2].T)[:, None] + cells.times[:, None] * w[:, -2]
        log_rate = (direct @ net[hidden:])[:, None] + expit(inner) @ w[:, -1]
        return (cells.exposure * np.exp(log_rate) - cells.events * log_rate).sum() + decays @ net**2

    problem = cells.problem(np.ones(80), decays)
    assert kernel.error(net, problem, gradient) == pytest.approx(slow(net))
    steps = 1e-6 * np.eye(len(net))
    assert gradient == pytest.approx(
        [(slow(net + h) - slow(net - h)) / 2e-6 for h in steps], abs=1e-5
    )


def test_two_peaks_and_an_interaction_are_recovered():
    recipe = Recipe(units=[1, 6], decays=[1.6], starts=3, samples=20)
    trial = simulate_trial(6000, 1)
    shape = analyse(trial, recipe)
    assert shape.units == 6
    time, hazard = np.array([(p.time, p.estimate) for p in shape.control_hazard]).T
    peaks = time[1:-1][(hazard[1:-1] > hazard[:-2]) & (hazard[1:-1] > hazard[2:])]
    assert peaks == pytest.approx(PEAKS, abs=3)
    found = [np.mean([p.estimate for p in g.log_hazard_ratio]) for g in shape.panels[0].subgroups]
    assert found == pytest.approx(TREATMENT_BY_NODES, abs=0.2)
    factors = [variable.values for variable in (trial.treatment, *trial.covariates)]
    truth = 1 - np.exp(-cumulative_hazard(two_peaks, factors, np.array([72]))[:, 0])
    asked = {k: m for v in trial.covariates for k, m in v.groups().items()}[shape.tree.question]
    assert shape.tree.yes.patients == asked.sum()
    assert shape.tree.yes.incidence == pytest.approx(truth[asked].mean(), abs=0.03)


@pytest.mark.parametrize("hazard", [two_peaks, fading])
def test_the_smoothest_default_net_has_honest_bands_in_small_trials(hazard):
    recipe = Recipe(until=72, units=UNITS[:1], decays=DECAYS[-1:], starts=1, samples=100)
    found = [one_trial(hazard, 247, seed, recipe)[0] for seed in range(12)]
    for kind in ("hazards", "log ratio", "subgroup hazards", "subgroup log ratios"):
        assert 0.88 < np.mean([figures[kind] for figures in found]) < 0.995


@pytest.mark.parametrize(
    ("rounded", "way"), [(np.ceil, "up"), (np.round, "nearest"), (np.floor, "down")]
)
def test_whole_months_make_no_false_peaks_in_a_flat_hazard(rounded, way):
    exact = np.random.default_rng(0).exponential(20, 50_000)
    time, event = rounded(np.minimum(exact, 26)), 1.0 * (exact < 26)
    trial = Trial(time, event, Variable("arm", np.arange(len(time)) % 2.0, ("a", "b")), ())
    shape = analyse(trial, Recipe(units=[6], decays=[1.6], starts=1, samples=1))
    assert [p.estimate for p in shape.control_hazard] == pytest.approx([1 / 20] * 24, rel=0.15)
    assert shape.events == event.sum()
    assert way in shape.notes[0]


def offset_curves(men, seed, samples, late=1, in_b=1):
    """Give (all | a | b, intervals, estimate | lower | upper) when the hazard is off by ratios."""
    rng, edges = np.random.default_rng(seed), np.linspace(2, 5, 7)
    rate, group = rng.uniform(0.05, 0.3, men), Variable("g", np.arange(men) % 2.0, ("a", "b"))
    needed = rng.exponential(1 / (rate * in_b**group.values))
    time = np.interp(needed, [0, 2, 2 + late], [2, 4, 5], right=np.inf)
    weight = np.where(rng.random(men) < 0.05, 8.0, 1.0)
    spells = Spells(
        np.arange(men), np.full(men, 2.0), np.minimum(time, 5), time <= 5, time < 0, weight
    )
    risk = 1 - np.exp(-rate[:, None] * (edges[1:] - 2))
    groups = departures(spells, edges, risk, [group], samples, seed)
    return np.array([[(p.estimate, p.lower, p.upper) for p in g.log_ratio] for g in groups])


def test_few_bands_miss_zero_when_the_offset_is_right():
    found = np.array([offset_curves(400, seed, 100) for seed in range(30)])
    assert 0.01 < np.mean((found[..., 1] > 0) | (found[..., 2] < 0)) < 0.08
    assert found[:, 0, :, 0].mean(axis=0) == pytest.approx([0] * 6, abs=0.15)


def test_an_offset_shows_the_subgroup_that_is_wrong():
    _, a, b = offset_curves(20_000, 0, 20, in_b=2)
    assert a[:, 0] == pytest.approx([0] * 6, abs=0.15)
    assert b[:, 0] == pytest.approx([np.log(2)] * 6, abs=0.15)
    assert (b[:, 1] > 0).all()


def test_an_offset_shows_the_time_that_is_wrong():
    everyone = offset_curves(20_000, 0, 20, late=2)[0]
    assert everyone[:, 0] == pytest.approx(np.log([1, 1, 1, 1, 2, 2]), abs=0.15)
    assert (everyone[4:, 1] > 0).all()


def test_spellings_of_a_level_are_one_and_a_lone_level_is_named(tmp_path):
    table, columns = (
        tmp_path / "trial.csv",
        TrialColumns("months", "relapse", "treatment", ["nodes"]),
    )
    content = trial_table(simulate_trial(100, 0))
    for spelling in ("PN0.", "\uff50N0", "pN 0\0", "pNO"):
        content = content.replace(b"pN0", spelling.encode(), 1)
    table.write_bytes(content)
    trial, notes = read_trial(Study(table, columns.names()), columns, drop=False)
    assert trial.covariates[0].levels == ("pN0", "pN1", "pN2-3", "pNO")
    assert "only one row has the level 'pNO'" in notes[0]


def test_the_control_is_not_guessed_from_the_alphabet(tmp_path):
    def read(other, control=None):
        table, columns = tmp_path / "trial.csv", TrialColumns("t", "e", "arm", control=control)
        table.write_text(f"t,e,arm\n1,1,Drug\n2,0,{other}\n")
        return read_trial(Study(table, columns.names()), columns, drop=False)[0].treatment.levels

    assert read("Usual care") == ("Usual care", "Drug")
    assert read("Surgery", "surgery") == ("Surgery", "Drug")
    with pytest.raises(InputError, match="--control which arm"):
        read("Surgery")


def test_the_worked_example_is_the_simulated_trial():
    assert (ROOT / "docs/examples/trial.csv").read_bytes() == trial_table(simulate_trial(247, 0))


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
