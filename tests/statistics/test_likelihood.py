"""The fused likelihood against a slow one written straight from the model's definition."""

from itertools import pairwise

import numpy as np
import pytest
from scipy import integrate, stats
from scipy.special import expit

from models.joint import student
from models.joint.fit.design import lay_out
from models.joint.fit.likelihood import compile_likelihood
from models.joint.specification import Specification
from models.simulation.observe import simulate

STEPS = (1.5, 5.0)
COHORT, _ = simulate(60, seed=11)


def point(design, rng):
    return [
        rng.normal(size=(len(COHORT), 3)),
        design.pilot.mean + rng.normal(0, 0.05, design.pilot.mean.shape),
        np.linalg.inv(design.pilot.covariance) + np.diag(rng.random(3)),
        rng.uniform(0.2, 0.3, 1),
        rng.normal(-3, 0.5, len(STEPS) + 1),
        rng.normal([0, 0, 0, 0, 0, 0.5, 2.5, -1.5], 0.2),
    ]


def slow(design, z, mean, precision, scale, baseline, hazard_effects):
    data, men, total = design.data, COHORT.patients, 0.0
    link = {"identity": lambda v: v, "logistic": lambda v: expit((v - 0.71) / 0.44)}
    g = link[design.specification.level_link]
    for i in range(len(men)):
        expected = mean @ data.x[i]
        r = data.anchor[i] + data.pull[i] @ expected + data.spread[i] @ z[i]

        def level(t, r=r):
            return r[0] + r[1] * ((1 + t) ** -1.5 - 1) + r[2] * t

        def hazard(t, i=i, r=r):
            step = sum(t > s for s in STEPS)
            slope = r[2] - 1.5 * r[1] * (1 + t) ** -2.5
            terms = [*data.hazard_x[i], g(level(t)), slope, t > men.salvage_adt_start[i]]
            return np.exp(baseline[step] + hazard_effects @ (terms - data.hazard_centre))

        history, end = COHORT.man(i, np.inf).history, men.followup[i]
        y, error = np.log(history.psa + 0.1), stats.t(5, level(history.years), scale[0])
        total += np.where(history.below_limit, error.logcdf(y), error.logpdf(y)).sum()
        total -= (r - expected) @ precision @ (r - expected) / 2
        jumps = np.unique(np.minimum([0, *STEPS, men.salvage_adt_start[i], end], end))
        total -= sum(integrate.quad(hazard, a, b)[0] for a, b in pairwise(jumps))
        total += men.recurred[i] * np.log(hazard(end))
    return total


@pytest.fixture(scope="module", params=["identity", "logistic"])
def setting(request):
    design = lay_out(Specification(hazard_steps=STEPS, level_link=request.param), COHORT)
    return design, compile_likelihood(3, 5.0, request.param == "logistic")


def test_the_cohort_has_every_kind_of_term():
    men = COHORT.patients
    assert (men.recurred & men.treated).any()
    assert (men.recurred & ~men.treated).any()
    assert COHORT.tests.below_limit.any()


def test_equals_the_definition_up_to_a_constant(setting):
    design, kernel = setting
    rng = np.random.default_rng(0)
    points = [point(design, rng) for _ in range(3)]
    gaps = [kernel(*p, *design.data)[0][0] - slow(design, *p) for p in points]
    assert np.ptp(gaps) < 0.01


def test_gradients_match_finite_differences(setting):
    design, kernel = setting
    rng = np.random.default_rng(1)
    at = point(design, rng)
    for which, gradient in enumerate(kernel(*at, *design.data)[1:]):
        nudge = 1e-6 * rng.normal(size=gradient.shape)
        up, down = (
            kernel(*at[:which], at[which] + sign * nudge, *at[which + 1 :], *design.data)[0][0]
            for sign in (1, -1)
        )
        assert (gradient * nudge).sum() == pytest.approx((up - down) / 2, rel=1e-3), which


@pytest.mark.parametrize("df", [3, 5, 30])
def test_the_t_table_matches_scipy(df):
    x = np.linspace(-60, 60, 2001)
    assert student.log_cdf(x, df) == pytest.approx(stats.t.logcdf(x, df), abs=1e-4)
