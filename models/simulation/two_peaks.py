"""A simulated trial whose hazard has two peaks, and whose treatment acts by nodal stage.

Its factors are those of the renal cancer trial of Fornili and others. Times are in months.
"""

import numpy as np

from models.arrays import Floats
from models.peann.trial import Trial
from models.variables import Variable

MONTHS = 72
PEAKS = (12, 45)
TREATMENT_BY_NODES = np.array([0.4, 0.0, -0.8])
"""The log hazard ratio of treatment in pN0, pN1 and pN2-3."""
_FACTORS = {
    "treatment": {"control": 0.5, "interferon": 0.5},
    "nodes": {"pN0": 0.5, "pN1": 0.25, "pN2-3": 0.25},
    "stage": {"pT2": 0.3, "pT3a": 0.4, "pT3b": 0.3},
    "grade": {"G1-2": 0.55, "G3-4": 0.45},
}


def baseline_hazard(months: Floats) -> Floats:
    """Give the monthly hazard of an untreated patient at the lowest level of each factor."""
    early, late = (months - PEAKS[0]) / 6, (months - PEAKS[1]) / 8
    return np.asarray(0.002 + 0.009 * np.exp(-(early**2) / 2) + 0.007 * np.exp(-(late**2) / 2))


def relative_hazard(covariates: tuple[Variable, ...], treated: Floats | float) -> Floats:
    """Give each patient's multiple of the baseline hazard."""
    nodes, stage, grade = (variable.values for variable in covariates)
    effect = TREATMENT_BY_NODES[nodes.astype(int)]
    return np.asarray(np.exp(0.5 * nodes + 0.2 * stage + 0.3 * grade + effect * treated))


def simulate_trial(patients: int, seed: int) -> Trial:
    """Draw a trial in which follow-up ends between 4 and 8 years, or at 6 if that is sooner."""
    rng = np.random.default_rng(seed)
    treatment, *others = (
        Variable(name, 1.0 * rng.choice(len(share), patients, p=list(share.values())), tuple(share))
        for name, share in _FACTORS.items()
    )
    grid = np.linspace(0, MONTHS, 100 * MONTHS + 1)
    cumulative = np.append(0, np.cumsum(baseline_hazard(grid[1:] - 0.005) * 0.01))
    needed = rng.exponential(size=patients) / relative_hazard(tuple(others), treatment.values)
    relapse = np.interp(needed, cumulative, grid, right=np.inf)
    end = np.minimum(rng.uniform(48, 96, patients), MONTHS)
    return Trial(np.minimum(relapse, end), 1.0 * (relapse <= end), treatment, tuple(others))
