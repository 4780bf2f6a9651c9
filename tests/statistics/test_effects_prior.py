"""The changes of variables in the PyMC model, and what only the take-off trajectory has."""

import numpy as np
import pymc as pm
import pytensor
import pytest
from scipy.special import log_softmax, logsumexp, ndtr

from models.joint.fit.design import lay_out
from models.joint.fit.effects_prior import add_effects_prior
from models.joint.fit.likelihood import compile_likelihood
from models.joint.specification import Specification
from models.joint.takeoffs import LOG_SLOPES, YEAR_EDGES, Options
from models.joint.trajectory import TRAJECTORIES, Spline, Takeoff
from models.simulation.departures import simulate_scenario

COHORT, _ = simulate_scenario("takeoff", 80, seed=11)


def evaluate(trajectory, outputs, **values):
    design = lay_out(Specification(trajectory=trajectory), COHORT)
    with pytensor.config.change_flags(cxx="", mode="FAST_COMPILE"), pm.Model() as model:
        wanted = outputs(add_effects_prior(design, pm.Flat("error_scale", shape=1)), model)
        function = pytensor.function([model[name] for name in values], wanted)
        return function(*values.values())


def test_the_stretch_of_z_carries_its_jacobian():
    def stretched(z):
        sd = np.array([0.5, 0.7, 0.2])
        return evaluate(Spline(), lambda prior, m: [prior.z, m["stretch_jacobian"]], z=z, sd=sd)

    (low, jacobian), (high, _) = stretched(np.zeros((80, 8))), stretched(np.ones((80, 8)))
    assert abs(jacobian) > 1
    assert np.log(high - low).sum() == pytest.approx(jacobian)


@pytest.mark.parametrize("kind", ["parametric", "spline"])
def test_the_shift_is_the_first_order_change_in_the_weight_of_the_prior(kind):
    trajectory, rng = TRAJECTORIES[kind], np.random.default_rng(0)
    pilot, free = lay_out(Specification(trajectory=trajectory), COHORT).pilot, trajectory.correlated
    root = np.linalg.cholesky(pilot.covariance)
    regression = np.linalg.inv(root / np.diag(root))[np.tril_indices(free, -1)]
    at_pilot = {
        "sd": np.diag(root)[: free + 1],
        "regression": regression,
        "error_scale": np.array([pilot.error_scale]),
    }
    moved = {name: at * (1 + rng.normal(0, 1e-3, at.shape)) for name, at in at_pilot.items()}
    shift, precision = evaluate(
        trajectory, lambda prior, _: [prior.shift, prior.precision], **moved
    )
    weight = pilot.covariance @ precision * (moved["error_scale"] / pilot.error_scale) ** 2
    assert np.abs(shift).max() > 1e-3
    assert shift == pytest.approx(np.eye(len(root)) - weight, abs=5e-5)


def test_the_fit_gives_each_takeoff_the_chance_that_prediction_does():
    sd, options, cells = np.array([0.9, 0.3]), Options.until(7), len(YEAR_EDGES)
    shares, mean = evaluate(
        Takeoff(),
        lambda prior, model: [prior.log_shares, model["takeoff_mean"]],
        takeoff_probit=-1.2,
        takeoff_slope_mean=0.1,
        takeoff_sd=sd,
    )
    chances = options.log_prior(mean, sd)
    assert logsumexp(chances) == pytest.approx(0, abs=1e-9)
    assert (shares[options.cell] + shares[2 * cells + options.size])[:-1] == pytest.approx(
        chances[:-1]
    )
    assert shares[cells + options.cell[-1]] == pytest.approx(chances[-1])
    assert shares[2 * cells + len(LOG_SLOPES)] == 0


def test_the_sampled_rows_add_up_to_the_whole_grid(monkeypatch):
    specification = Specification(trajectory=Takeoff())
    design = lay_out(specification, COHORT)
    edges, sizes = np.log(YEAR_EDGES) - 3, log_softmax(-0.5 * ((LOG_SLOPES + 0.1) / 0.3) ** 2)
    shares = np.r_[np.log(np.diff(ndtr(edges), prepend=0)), np.log(ndtr(-edges)), sizes, 0]

    def total():
        data, pilot = lay_out(specification, COHORT).data, design.pilot
        hazard = np.array([0, 0, 0, 0, 0, 0.4, 2.6, -1.4])
        baseline, no_shift = np.array([-6.0]), np.zeros((3, 3))
        at = (np.zeros((80, 3)), pilot.mean, np.linalg.inv(pilot.covariance), np.array([0.21]))
        kernel = compile_likelihood(3, 5.0, False, 1.5)
        return data.first_row[-1], kernel(*at, baseline, hazard, shares, no_shift, *data)[0][0]

    few, sampled = total()
    monkeypatch.setattr("models.joint.fit.rows._SURE_SHARE", 1e-4)
    many, whole = total()
    assert many > 10 * few
    assert sampled == pytest.approx(whole, abs=1.5)
