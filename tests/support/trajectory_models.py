"""Spline and take-off models made from the reference model's draws, with no fit."""

from dataclasses import replace
from functools import cache

import numpy as np

from app.reading.model import read_model
from models.joint.model import JointModel
from models.joint.trajectory import TRAJECTORIES, Parametric, Spline


@cache
def model_with(kind, population="radiotherapy_alone"):
    reference = read_model()
    draws = {"spline": _as_spline, "takeoff": _with_takeoffs}[kind](reference.draws)
    header = reference.header
    specification = header.specification.model_copy(update={"trajectory": TRAJECTORIES[kind]})
    changes = {"specification": specification, "population": population, "name": f"A {kind} model"}
    return JointModel(header.model_copy(update=changes), draws, reference.regimes)


def _as_spline(draws):
    years = np.linspace(0, 12, 200)
    nearest = np.linalg.lstsq(Spline().level(years), Parametric().level(years))[0]
    covariance = np.tile(0.3**2 * np.eye(8), (len(draws), 1, 1))
    covariance[:, :2, :2] = nearest[:2] @ draws.effects_covariance @ nearest[:2].T
    return replace(draws, effects_mean=nearest @ draws.effects_mean, effects_covariance=covariance)


def _with_takeoffs(draws):
    mean = np.pad(draws.effects_mean, ((0, 0), (0, 2), (0, 0)))
    mean[:, 3:, 0] = np.log([18, 0.9])
    covariance = np.pad(draws.effects_covariance, ((0, 0), (0, 2), (0, 2)))
    covariance[:, 3:, 3:] = np.diag([0.85, 0.3]) ** 2
    return replace(draws, effects_mean=mean, effects_covariance=covariance)
