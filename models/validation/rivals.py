"""The two simpler models that the joint model has to beat."""

from collections.abc import Sequence

import numpy as np

from models.arrays import Floats
from models.cohort.clinical import log_psa
from models.cohort.covariates import Covariate, design
from models.cohort.records import Cohort
from models.errors import InputError
from models.survival.cox import fit_cox
from models.validation.outcomes import FollowUp

FEWEST_EVENTS = 10


def rival_risks(
    train: FollowUp,
    cohort: Cohort,
    covariates: Sequence[Covariate],
    landmark: float,
    horizon: float,
) -> dict[str, Floats]:
    """Fit both on the training cohort, and give each man of another cohort his risks.

    `baseline_cox` knows only the baseline covariates, and learns from all follow-up.
    `landmark_cox` adds the last log PSA, and learns from the men at risk at the landmark.
    """
    until = landmark + horizon
    known, new = (
        np.column_stack([design(c.patients, covariates)[:, 1:], _last_level(c, landmark)])
        for c in (train.cohort, cohort)
    )
    everything, window = train.after(0, np.inf), train.after(landmark, until)
    if window.event.sum() < FEWEST_EVENTS:
        raise InputError(
            f"The training cohort has {window.event.sum()} recurrences between years {landmark:g} "
            f"and {until:g}; the rival models need at least {FEWEST_EVENTS}."
        )
    baseline = fit_cox(everything, known[everything.man, :-1])
    return {
        "baseline_cox": baseline.risk(new[:, :-1], landmark, until),
        "landmark_cox": fit_cox(window, known[window.man]).risk(new, landmark, until),
    }


def _last_level(cohort: Cohort, landmark: float) -> Floats:
    """Give each man's last log PSA by the landmark, which is his baseline PSA if he has no test."""
    tests = cohort.tests.where(cohort.tests.years <= landmark)
    last, psa = np.diff(tests.man, append=-1) != 0, cohort.patients.baseline_psa.copy()
    psa[tests.man[last]] = tests.psa[last]
    return log_psa(psa)
