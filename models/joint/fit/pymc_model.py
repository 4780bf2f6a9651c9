"""The joint model in PyMC: its priors, and the way back from sampled values to `Draws`."""

from collections.abc import Mapping

import numpy as np
import pymc as pm
import pytensor

from models.arrays import Floats
from models.cohort.covariates import ORDERED
from models.joint.draws import Draws
from models.joint.fit.design import Design
from models.joint.fit.effects_prior import add_effects_prior, mean_and_covariance
from models.joint.fit.op import JointLikelihood, shared

WEAK_SALVAGE_PRIOR = (0.0, 2.0)
PUBLISHED_SALVAGE_PRIOR = (float(np.log(0.24)), 0.3)
"""For a cohort with too few treated men: the published ratio, with a wider interval."""
REPORTED = ("mean", "precision", "error_scale", "log_baseline", "hazard_effects")
UNPILOTED = ("log_baseline", "unordered", "increments")
"""The hazard's variables, of which the pilot gives no estimate."""


def build(design: Design, salvage_prior: tuple[float, float]) -> pm.Model:
    """Define the model. Data enter as shared variables, so no compile cache ever holds them."""
    specification, pilot = design.specification, design.pilot
    steps = len(specification.hazard_steps) + 1
    ordered, free = _hazard_codings(design)
    prior_mean, prior_sd = np.transpose(
        [(0, 1)] * (free.shape[1] - 3) + [(0, 3), (0, 3), salvage_prior]
    )

    with pm.Model(check_bounds=False) as model:
        error_scale = pm.HalfNormal("error_scale", 1, shape=1)
        effects = add_effects_prior(design, error_scale)

        log_baseline = pm.Flat("log_baseline", shape=steps)
        overall = (log_baseline.mean() - shared(design.log_crude_hazard)) / 3
        jumps = (log_baseline[1:] - log_baseline[:-1]) / 0.6
        pm.Potential("baseline_random_walk", -0.5 * (overall**2 + (jumps**2).sum()))
        increments = pm.HalfNormal("increments", 0.7, shape=ordered.shape[1])
        unordered = pm.Normal(
            "unordered", shared(prior_mean), shared(prior_sd), shape=free.shape[1]
        )
        hazard_effects = pm.Deterministic(
            "hazard_effects", (ordered * increments).sum(axis=1) + (free * unordered).sum(axis=1)
        )

        uncentred = log_baseline - (hazard_effects * shared(design.hazard_centre)).sum()
        value, *_ = JointLikelihood(specification)(
            *(effects.z, effects.mean, effects.precision),
            *(error_scale, uncentred, hazard_effects, effects.log_shares, effects.shift),
            *map(pytensor.shared, design.data),
        )
        pm.Potential("likelihood", value[0])

    model.set_initval(error_scale, np.array([pilot.error_scale]))
    model.set_initval(log_baseline, np.full(steps, design.log_crude_hazard))
    return model


def to_draws(design: Design, sampled: Mapping[str, Floats]) -> Draws:
    """Undo the centring of the `REPORTED` variables, whose first axis is the draw."""
    mean, covariance = mean_and_covariance(design, sampled)
    effects = sampled["hazard_effects"]
    centre = effects @ design.hazard_centre + effects[:, :-3] @ design.x_centre[1:]
    return Draws(
        effects_mean=mean,
        effects_covariance=covariance,
        error_scale=sampled["error_scale"][:, 0],
        log_baseline_hazard=sampled["log_baseline"] - centre[:, None],
        hazard_covariates=effects[:, :-3],
        psa_level=effects[:, -3],
        psa_slope=effects[:, -2],
        salvage_adt=effects[:, -1],
    )


def _hazard_codings(design: Design) -> tuple[Floats, Floats]:
    """Give the matrices that turn positive increments, and free values, into hazard effects."""
    names = (*design.specification.covariates, "psa_level", "psa_slope", "salvage_adt")
    unit = dict(zip(names, np.eye(len(names)), strict=True))
    ordered = []
    for lower, higher in ORDERED:
        first, second = unit.pop(lower), unit.pop(higher)
        ordered += [first + second, second]
    return np.column_stack(ordered), np.column_stack(list(unit.values()))
