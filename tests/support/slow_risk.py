"""A slow, obvious calculation of a man's risk that shares no code with the sampler.

It sums over a dense grid of his three effects, in double precision, for each draw in turn. The
grid is sheared to follow the posterior, and shrunk in stages from one that covers the whole prior.
"""

from itertools import pairwise

import numpy as np
from scipy.special import expit, stdtr

from models.joint.predict import forecast
from models.joint.predict.sampler import sample

_POINTS = 41


def fast_risk(population, man, seed=0, horizon=3.0):
    """Give the sampler's figures for the same two risks."""
    posterior = sample(population, man, seed)
    hazard = forecast.hazard_within(posterior, horizon)
    treated = forecast.with_salvage_adt(posterior, hazard)
    return np.array([forecast.risk(hazard).centre[0], forecast.risk(treated).centre[0]])


def slow_risk(specification, draws, man, horizon=3.0):
    """Give the mean over draws of the risk without, and with, salvage ADT."""
    b = man.baseline
    x = [1, np.log(b.psa + 0.1), b.t_stage == 2, b.t_stage > 2, b.gleason == 7, b.gleason > 7]
    x = np.array([*x, (b.eqd2_gy - 70) / 10] if "dose" in specification.covariates else x)
    grid = _grid(specification, draws.mean(), x, man)
    risks = []
    for k in range(len(draws)):
        weight = _weights(specification, draws, k, x, man, grid)
        ahead = _hazard(specification, draws, k, x, grid, man.as_of, man.as_of + horizon)
        treated = ahead * np.exp(draws.salvage_adt[k])
        risks.append([weight @ -np.expm1(-ahead), weight @ -np.expm1(-treated)])
    return np.mean(risks, axis=0)


def _grid(specification, typical, x, man):
    # Spacing grows as sinh, so that one grid resolves the core and reaches 30 SDs into the tails.
    even = np.linspace(-3.7, 3.7, _POINTS)
    cube = np.stack(np.meshgrid(even, even, even), axis=-1).reshape(-1, 3)
    volume = np.cosh(cube).prod(axis=1)
    centre, covariance = typical.effects_mean[0] @ x, typical.effects_covariance[0]
    for _ in range(4):
        effects = centre + 1.5 * np.sinh(cube) @ np.linalg.cholesky(covariance).T
        weight = _weights(specification, typical, 0, x, man, (effects, volume))
        centre = weight @ effects
        covariance = (effects - centre).T * weight @ (effects - centre) + covariance / 100
    matters = weight > 1e-8
    return effects[matters], volume[matters]


def _weights(specification, draws, k, x, man, grid):
    effects, volume = grid
    deviation = effects - draws.effects_mean[k] @ x
    log = -0.5 * (deviation @ np.linalg.inv(draws.effects_covariance[k]) * deviation).sum(axis=1)
    history, df = man.history, specification.error_df
    for t, psa, below in zip(history.years, history.psa, history.below_limit, strict=True):
        residual = (np.log(psa + 0.1) - _level(effects, t)) / draws.error_scale[k]
        log += np.log(stdtr(df, residual)) if below else -(df + 1) / 2 * np.log1p(residual**2 / df)
    log -= _hazard(specification, draws, k, x, grid, 0, man.as_of)
    weight = np.exp(log - log.max()) * volume
    return weight / weight.sum()


def _level(effects, t):
    return effects @ [1, (1 + t) ** -1.5 - 1, t]


def _hazard(specification, draws, k, x, grid, start, end):
    """Integrate by Simpson's rule between the steps of the baseline hazard."""
    effects = grid[0]
    total = np.zeros(len(effects))
    for step, (low, high) in enumerate(pairwise((0, *specification.hazard_steps, np.inf))):
        low, high = max(low, start), min(high, end)
        if high <= low:
            continue
        panels = 4 if low < 1 else int(np.ceil((high - low) / 2))
        t = np.linspace(low, high, 2 * panels + 1)
        simpson = np.array([1, *[4, 2] * (panels - 1), 4, 1]) * (t[1] - t[0]) / 3
        level = effects @ np.array([t**0, (1 + t) ** -1.5 - 1, t])
        slope = effects @ np.array([0 * t, -1.5 * (1 + t) ** -2.5, t**0])
        if specification.level_link == "logistic":
            level = expit((level - 0.71) / 0.44)
        log = draws.psa_level[k] * level + draws.psa_slope[k] * slope
        log += draws.log_baseline_hazard[k, step] + draws.hazard_covariates[k] @ x[1:]
        total += np.exp(np.minimum(log, 200)) @ simpson
    return total
