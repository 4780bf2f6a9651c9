"""Simulated trials with a known hazard. Times are in months.

Their factors are those of the renal cancer trial of Fornili and others.
"""

from collections.abc import Callable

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
_STEPS = np.linspace(0, MONTHS, 8 * MONTHS + 1)
Hazard = Callable[[Floats, Floats, Floats, Floats, Floats], Floats]
"""The monthly hazard, from the time and the levels of treatment, nodes, stage and grade."""


def two_peaks(t: Floats, treated: Floats, nodes: Floats, stage: Floats, grade: Floats) -> Floats:
    """Give a hazard with two peaks, and a treatment that harms or helps by nodal stage."""
    early, late = (t - PEAKS[0]) / 6, (t - PEAKS[1]) / 8
    baseline = 0.002 + 0.009 * np.exp(-(early**2) / 2) + 0.007 * np.exp(-(late**2) / 2)
    effect = TREATMENT_BY_NODES[nodes.astype(int)]
    return np.asarray(baseline * np.exp(0.5 * nodes + 0.2 * stage + 0.3 * grade + effect * treated))


def fading(t: Floats, treated: Floats, nodes: Floats, stage: Floats, grade: Floats) -> Floats:
    """Give a hazard with one early peak, where the effects of treatment and of grade fade."""
    baseline, left = 0.003 + 0.01 * t / 8 * np.exp(1 - t / 8), np.exp(-t / 24)
    effect = 0.55 - 1.2 * left - 0.5 * grade
    prognosis = 0.3 * nodes + 0.5 * (stage == 2) + 0.7 * grade * left
    return np.asarray(baseline * np.exp(prognosis + effect * treated))


def cumulative_hazard(hazard: Hazard, factors: list[Floats], times: Floats) -> Floats:
    """Integrate each patient's hazard up to each time, (patients, times)."""
    rates = hazard((_STEPS[1:] + _STEPS[:-1]) / 2, *(values[:, None] for values in factors))
    totals = np.pad((rates * np.diff(_STEPS)).cumsum(axis=1), ((0, 0), (1, 0)))
    return np.array([np.interp(times, _STEPS, total) for total in totals])


def simulate_trial(patients: int, seed: int, hazard: Hazard = two_peaks) -> Trial:
    """Draw a trial in which follow-up ends between 4 and 8 years, or at 6 if that is sooner."""
    rng = np.random.default_rng(seed)
    treatment, *others = factors = [
        Variable(name, 1.0 * rng.choice(len(share), patients, p=list(share.values())), tuple(share))
        for name, share in _FACTORS.items()
    ]
    kinds, kind = np.unique([factor.values for factor in factors], axis=1, return_inverse=True)
    totals, needed = cumulative_hazard(hazard, list(kinds), _STEPS), rng.exponential(size=patients)
    relapse = np.array(
        [np.interp(e, totals[k], _STEPS, right=np.inf) for e, k in zip(needed, kind, strict=True)]
    )
    end = np.minimum(rng.uniform(48, 96, patients), MONTHS)
    return Trial(np.minimum(relapse, end), 1.0 * (relapse <= end), treatment, tuple(others))
