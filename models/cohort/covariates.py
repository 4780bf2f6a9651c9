"""The one place where baseline facts become the model's covariates."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from models.arrays import Floats
from models.cohort.clinical import log_psa
from models.cohort.records import Baseline, Patients

Covariate = Literal["log_baseline_psa", "t2", "t3_4", "gleason_7", "gleason_8_10", "dose"]

CORE: tuple[Covariate, ...] = ("log_baseline_psa", "t2", "t3_4", "gleason_7", "gleason_8_10")
ORDERED: tuple[tuple[Covariate, Covariate], ...] = (("t2", "t3_4"), ("gleason_7", "gleason_8_10"))
"""Pairs whose second level should raise the hazard at least as much as the first."""

CODING: dict[Covariate, str] = {
    "log_baseline_psa": "log(baseline PSA + 0.1)",
    "t2": "1 if T2",
    "t3_4": "1 if T3 or T4",
    "gleason_7": "1 if Gleason 7",
    "gleason_8_10": "1 if Gleason 8 to 10",
    "dose": "(EQD2 - 70 Gy) / 10 Gy",
}

STAGE_GROUPS = {1: "T1", 2: "T2", 3: "T3-4", 4: "T3-4"}
GLEASON_GROUPS = {
    total: "Gleason 2-6" if total < 7 else "Gleason 7" if total == 7 else "Gleason 8-10"
    for total in range(2, 11)
}


def design(men: Patients | Baseline, covariates: Sequence[Covariate]) -> Floats:
    """Code men as rows of x, intercept first: shape (men, 1 + covariates), or one row for one."""
    psa = np.asarray(men.psa if isinstance(men, Baseline) else men.baseline_psa)
    columns = {
        "log_baseline_psa": log_psa(psa),
        "t2": men.t_stage == 2,
        "t3_4": men.t_stage >= 3,
        "gleason_7": men.gleason == 7,
        "gleason_8_10": men.gleason >= 8,
    }
    if men.eqd2_gy is not None:
        columns["dose"] = (men.eqd2_gy - 70) / 10
    return np.array([psa**0, *(columns[name] for name in covariates)], dtype=float).T
