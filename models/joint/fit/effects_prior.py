"""The distribution of the men's effects in PyMC: all that differs between trajectories."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from models.arrays import Floats
from models.joint.fit.design import Design
from models.joint.fit.op import shared
from models.joint.takeoffs import LOG_SLOPES, YEAR_EDGES
from models.joint.trajectory import Spline, Takeoff

_MEAN_SD = 3.0
_TYPICAL_YEAR = 6.0
"""The share who take off by this year is well known, unlike the median time, so NUTS samples it."""


@dataclass(frozen=True)
class EffectsPrior:
    """The tensors that the likelihood takes."""

    z: Any
    mean: Any
    precision: Any
    log_shares: Any
    shift: Any


def add_effects_prior(design: Design, error_scale: Any) -> EffectsPrior:
    """Add the variables to the model in hand."""
    trajectory, pilot = design.specification.trajectory, design.pilot
    (men, size), free = pilot.effects.shape, trajectory.correlated
    # Sigma^-1 = U' diag(sd)^-2 U: each effect is a regression on the earlier ones, with a residual.
    root = np.linalg.cholesky(pilot.covariance)
    below = np.tril_indices(free, -1)
    place = np.eye(size * size)[:, np.ravel_multi_index(below, (size, size))]
    shares_sd = np.eye(size)[np.minimum(np.arange(size), free), : free + 1]

    z = pm.Flat("z", shape=(shared(men), size))
    if isinstance(trajectory, Spline):
        mean = _penalised_mean(design)
    else:
        mean = pm.Normal("mean", 0, _MEAN_SD, shape=pilot.mean.shape, initval=pilot.mean)
    first_sd = np.diag(root)[: free + 1]
    sd = pm.HalfNormal("sd", 2, shape=len(first_sd), initval=first_sd)
    whiten = np.linalg.inv(root)
    first_regression = (whiten * np.diag(root)[:, None])[below]
    regression = pm.Normal("regression", 0, 2, shape=len(below[0]), initval=first_regression)
    each_sd = (shares_sd * sd).sum(axis=1)
    rows = (np.eye(size) + (place * regression).sum(axis=1).reshape((size, size))) / each_sd[
        :, None
    ]
    precision = pm.Deterministic("precision", (rows[:, :, None] * rows[:, None]).sum(axis=0))
    pm.Potential("effects_normaliser", -shared(float(men)) * pt.log(each_sd).sum())
    log_ratio = pt.log(sd / shared(first_sd))
    moves = [
        log_ratio - pt.log(error_scale / shared(pilot.error_scale))[0],
        regression - shared(first_regression),
    ]
    rates = _shift_rates(root, shares_sd, place)
    shift = (pt.concatenate(moves)[:, None, None] * shared(rates)).sum(axis=0)
    if isinstance(trajectory, Spline):
        z = _stretched(z, log_ratio, whiten @ pilot.spread, shares_sd)
    log_shares = _takeoff_shares() if isinstance(trajectory, Takeoff) else pt.zeros(1)
    return EffectsPrior(z, mean, precision, log_shares, shift)


def own_variables(design: Design) -> tuple[str, ...]:
    """Name the variables to keep that only this trajectory has."""
    own = {"spline": ("mean_bend_sd",), "takeoff": ("takeoff_mean", "takeoff_sd")}
    return own.get(design.specification.trajectory.kind, ())


def mean_and_covariance(design: Design, sampled: Mapping[str, Floats]) -> tuple[Floats, Floats]:
    """Give the distribution of all the effects, with the covariates no longer centred."""
    mean, covariance = sampled["mean"].copy(), np.linalg.inv(sampled["precision"])
    mean[:, :, 0] -= mean @ design.x_centre
    if isinstance(design.specification.trajectory, Takeoff):
        mean = np.pad(mean, ((0, 0), (0, 2), (0, 0)))
        covariance = np.pad(covariance, ((0, 0), (0, 2), (0, 2)))
        mean[:, -2:, 0] = sampled["takeoff_mean"]
        covariance[:, [-2, -1], [-2, -1]] = sampled["takeoff_sd"] ** 2
    return mean, covariance


def _penalised_mean(design: Design) -> Any:
    """Shrink the bends of the mean curve, and of each covariate's curve, by one estimated SD."""
    pilot, free = design.pilot, design.specification.trajectory.correlated
    mean = pm.Flat("mean", shape=pilot.mean.shape, initval=pilot.mean)
    sd = pm.HalfNormal("mean_bend_sd", 1, initval=pilot.mean[free:].std() + 0.01)
    pm.Potential(
        "mean_prior",
        -0.5 * (((mean[:free] / _MEAN_SD) ** 2).sum() + ((mean[free:] / sd) ** 2).sum())
        - pilot.mean[free:].size * pt.log(sd),
    )
    return mean


def _shift_rates(root: Floats, shares_sd: Floats, place: Floats) -> Floats:
    """Give the derivatives of -Sigma0 Sigma^-1 in each log SD and each regression, at the pilot.

    To first order, his posterior mean moves by `pull`, times the change in that matrix, times his
    deviation. Shifting his effects so keeps z independent of Sigma and of the scale of the errors.
    """
    size, whiten = len(root), np.linalg.inv(root)
    by_sd = -shares_sd.T[:, :, None] * np.eye(size)
    by_regression = place.T.reshape(-1, size, size) @ root / np.diag(root)[:, None]
    halves = np.concatenate([by_sd, by_regression])
    return np.asarray(-root @ (halves + halves.mT) @ whiten)


def _stretched(z: Any, log_ratio: Any, loading: Floats, shares_sd: Floats) -> Any:
    """Stretch z as his posterior would when the SDs move from the pilot's.

    Most of a man's bends are barely informed by his PSAs. Without this change of variables they
    would pin the SDs, which NUTS could then move only in tiny steps.
    """
    rates = shares_sd.T @ loading**2
    log_stretch = sum(
        log_ratio[index] * shared(rates[:, index], each_man=True) for index in range(rates.shape[1])
    )
    pm.Potential("stretch_jacobian", (log_ratio * shared(rates.sum(axis=(0, 2)))).sum())
    return z * pt.exp(log_stretch)


def _takeoff_shares() -> Any:
    """Give the log chances of each cell of time, of none by each cell, and of each size."""
    by_typical_year = pm.Normal("takeoff_probit", -1.5, 1)
    slope_mean = pm.Normal("takeoff_slope_mean", np.log(0.8), 0.3)
    sd = pm.LogNormal("takeoff_sd", np.log([0.8, 0.35]), 0.3, shape=2)
    year_mean = np.log(_TYPICAL_YEAR) - by_typical_year * sd[0]
    pm.Deterministic("takeoff_mean", pt.stack([year_mean, slope_mean]))

    edges = (np.log(YEAR_EDGES) - year_mean) / sd[0] / np.sqrt(2)
    reached = pt.erfc(-edges) / 2
    in_cell = pt.concatenate([reached[:1], reached[1:] - reached[:-1]])
    of_size = -0.5 * ((LOG_SLOPES - slope_mean) / sd[1]) ** 2
    chances = pt.concatenate([in_cell, pt.erfc(edges) / 2])
    return pt.concatenate(
        [pt.log(chances + 1e-100), of_size - pt.log(pt.exp(of_size).sum()), pt.zeros(1)]
    )
