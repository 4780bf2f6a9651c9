"""The change of variables for the population's parameters."""

import numpy as np
import pymc as pm
import pytensor
import pytest

from models.joint.fit.whitening import whitening

MEAN = np.array([0, 0, 2.0, -1.0])
ROOT = np.array([[1, 0, 0, 0], [0.08, 0.05, 0, 0], [0.01, 0.01, 0.01, 0], [-0.2, 0.1, 0.1, 0.2]])
PRECISION = np.linalg.inv(ROOT @ ROOT.T)


def normal(point):
    slope = PRECISION @ (MEAN - point)
    return slope @ (point - MEAN) / 2, slope


def test_a_correlated_normal_becomes_a_standard_one():
    top, root = whitening(normal, MEAN != 0)
    assert top == pytest.approx(MEAN, abs=0.01)
    assert root.T @ PRECISION @ root == pytest.approx(np.eye(4), abs=1e-6)


@pytest.mark.parametrize(
    "curvature", [[[4, 0], [0, -9]], [[1, 1], [1, 1]]], ids=["saddle", "ridge"]
)
def test_the_map_can_be_inverted_where_there_is_no_peak(curvature):
    def density(point):
        return -point @ curvature @ point / 2, -point @ curvature

    _, root = whitening(density, np.array([True, False]))
    assert np.linalg.cond(root) < 20


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_the_compiled_model_has_the_posterior_that_algebra_gives():
    import nutpie

    from models.joint.fit.compiling import for_nutpie
    from models.joint.fit.op import shared

    x = np.column_stack([np.ones(30), np.linspace(4, 6, 30)])
    y = x @ [1.0, 2.0] + np.random.default_rng(0).normal(0, 1.4, 30)
    with pytensor.config.change_flags(cxx="", mode="FAST_COMPILE"), pm.Model() as model:
        line, z = pm.Flat("line", shape=2), pm.Flat("z", shape=(shared(30), 1))
        residual = y - (x * line).sum(axis=1) - z[:, 0]
        pm.Potential("normals", -0.5 * ((residual**2).sum() + (z**2).sum()))
        compiled = for_nutpie(model, ["line"], ["line"])
    trace = nutpie.sample(compiled.model, chains=1, draws=4000, seed=0, progress_bar=False)
    root = np.linalg.cholesky(x.T @ x / 2)
    standard = (compiled.draws(trace)["line"][0] - np.linalg.lstsq(x, y)[0]) @ root
    assert standard.mean(axis=0) == pytest.approx([0, 0], abs=0.1)
    assert np.cov(standard.T) == pytest.approx(np.eye(2), abs=0.12)
