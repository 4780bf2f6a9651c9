"""The fused likelihood against a slow one written straight from the model's definition."""

from itertools import pairwise

import numpy as np
import pytest
from scipy import integrate, stats
from scipy.special import expit, logsumexp

from models.joint import student
from models.joint.fit import elementary
from models.joint.fit.design import lay_out, like_with_like
from models.joint.fit.likelihood import compile_likelihood
from models.joint.fit.rows import lay_rows
from models.joint.specification import Specification
from models.joint.trajectory import TRAJECTORIES
from models.simulation.observe import simulate

STEPS = (1.5, 5.0)
COHORT, _ = simulate(70, seed=13)


def point(design, rng):
    return [
        rng.normal(size=design.pilot.effects.shape),
        design.pilot.mean + rng.normal(0, 0.05, design.pilot.mean.shape),
        np.linalg.inv(design.pilot.covariance) + np.diag(rng.random(len(design.pilot.mean))),
        rng.uniform(0.2, 0.3, 1),
        rng.normal(-5.5, 0.5, len(STEPS) + 1),
        rng.normal([0, 0, 0, 0, 0, 0.5, 2.5, -1.5], 0.2),
        rng.normal(-2, 1, 200),
        rng.normal(0, 0.1, design.pilot.covariance.shape),
    ]


def slow(design, z, mean, precision, scale, baseline, hazard_effects, log_shares, shift):
    men, trajectory = COHORT.patients, design.specification.trajectory
    link = {"identity": lambda v: v, "logistic": lambda v: expit((v - 0.71) / 0.44)}
    g = link[design.specification.level_link]
    _, rows = lay_rows(design.specification, COHORT, design.x)
    values = rows.log_weight + log_shares[rows.shares].sum(axis=1)
    for row, i in enumerate(rows.man):
        expected = mean @ design.x[i]
        usual = design.pilot.mean @ design.x[i]
        shifted = expected + shift @ (rows.anchor[row] + rows.pull[row] @ usual - usual)
        r = rows.anchor[row] + rows.pull[row] @ shifted + rows.spread[row] @ z[i]
        c = rows.added[row] + np.pad(r, (0, len(rows.added[row]) - len(r)))

        def hazard(t, i=i, c=c):
            slope = np.minimum(trajectory.slope(t) @ c, trajectory.steepest)
            terms = [g(trajectory.level(t) @ c), slope, t > men.salvage_adt_start[i]]
            offset = hazard_effects[:-3] @ design.x[i, 1:]
            return np.exp(
                baseline[np.searchsorted(STEPS, t)] + offset + hazard_effects[-3:] @ terms
            )

        history, end = COHORT.man(i, np.inf).history, men.followup[i]
        residual = (np.log(history.psa + 0.1) - trajectory.level(history.years) @ c) / scale[0]
        measured = stats.t.logpdf(residual, 5) - np.log(scale[0])
        values[row] += np.where(history.below_limit, stats.t.logcdf(residual, 5), measured).sum()
        values[row] -= (r - expected) @ precision @ (r - expected) / 2
        jumps = np.unique(np.minimum([0, *STEPS, men.salvage_adt_start[i], end], end))
        values[row] -= sum(integrate.fixed_quad(hazard, a, b, n=60)[0] for a, b in pairwise(jumps))
        values[row] += men.recurred[i] * np.log(hazard(np.array([end]))[0])
    return sum(logsumexp(values[rows.man == i]) for i in range(len(men)))


FORMS = [
    ("parametric", (3, 5.0, False, np.inf)),
    ("spline", (8, 5.0, True, 1.5)),
    ("takeoff", (3, 5.0, False, 1.5)),
]


@pytest.fixture(scope="module", params=FORMS, ids=lambda form: form[0])
def setting(request):
    kind, form = request.param
    link = "logistic" if form[2] else "identity"
    specification = Specification(
        trajectory=TRAJECTORIES[kind], hazard_steps=STEPS, level_link=link
    )
    return lay_out(specification, COHORT), compile_likelihood(*form)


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
    # Three-point rules follow the corners of a take-off, and of the bound on the slope, less well.
    assert np.ptp(gaps) < (0.01 if design.specification.trajectory.kind == "parametric" else 0.1)


def test_gradients_match_finite_differences(setting):
    design, kernel = setting
    rng = np.random.default_rng(1)
    at = point(design, rng)
    for which, gradient in enumerate(kernel(*at, *design.data)[1:]):
        nudge = 5e-3 * rng.choice([-1, 1], gradient.shape)
        up, down, far_up, far_down = (
            kernel(*at[:which], at[which] + sign * nudge, *at[which + 1 :], *design.data)[0][0]
            for sign in (1, -1, 2, -2)
        )
        change = (8 * (up - down) - (far_up - far_down)) / 12
        usual_change = 5e-3 * np.linalg.norm(gradient)
        assert abs((gradient * nudge).sum() - change) < 1e-3 * usual_change, which


def test_ordering_the_men_saves_slots_and_changes_no_value():
    specification, (cohort, _) = Specification(hazard_steps=STEPS), simulate(1500, seed=2)
    given, ordered = (
        lay_out(specification, men) for men in (cohort, like_with_like(specification, cohort))
    )
    kernel, (z, *at) = compile_likelihood(*FORMS[0][1]), point(given, np.random.default_rng(2))
    values = [kernel(0 * z, *at, *design.data)[0][0] for design in (given, ordered)]
    assert values[1] == pytest.approx(values[0], abs=0.01)
    assert len(ordered.data.nodes) < 0.7 * len(ordered.data.node_copy)
    assert len(ordered.data.node_copy) < 0.7 * len(given.data.node_copy)


def test_exp_and_log_are_right_to_single_precision():
    powers = np.linspace(-20, 20, 1001, dtype=np.float32)
    values = np.exp(powers.astype(float))
    assert [elementary.exp(x) for x in powers] == pytest.approx(values, rel=2e-6)
    assert [elementary.log(x) for x in values.astype(np.float32)] == pytest.approx(powers, abs=4e-6)


@pytest.mark.parametrize("df", [3, 5, 30])
def test_the_t_table_matches_scipy(df):
    x = np.linspace(-60, 60, 2001)
    assert student.log_cdf(x, df) == pytest.approx(stats.t.logcdf(x, df), abs=1e-4)
