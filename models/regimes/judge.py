"""What the data can support, and which threshold they favour."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from models.arrays import Bools, Floats
from models.interval import Z_95
from models.regimes.results import NO_VERDICT, Verdict
from models.regimes.study import Curves
from models.weights.cumulative import effective_sample_size

FEWEST_EFFECTIVE = 30
LEAST_REPRESENTED = 0.5
LEAST_REPRESENTED_NEVER = 0.85
"""Stricter, since no count of men who started ADT can vouch for never starting it."""


def well_weighted(weights: Floats) -> Bools:
    """Mark the regimes whose adherent men are enough, and stand for enough of all the men."""
    least = np.append(np.full(weights.shape[1] - 1, LEAST_REPRESENTED), LEAST_REPRESENTED_NEVER)
    enough = effective_sample_size(weights) >= FEWEST_EFFECTIVE
    return np.asarray(enough & (weights.mean(axis=0) >= least))


def verdict(curves: Curves, time: int, thresholds: Sequence[float], supported: Bools) -> Verdict:
    """Find the highest supported threshold at one of the times, and those not surely below it.

    Since the highest is picked after the fact, each one-sided comparison with it is made at 5%
    over the number of rivals. It is called best only if at least one rival is ruled out.
    """
    candidates = np.flatnonzero(supported[:-1])
    if not len(candidates):
        return NO_VERDICT
    lost, influence = curves.years_lost[candidates, time], curves.influence[:, candidates, time]
    top = lost.argmin()
    error = np.linalg.norm(influence - influence[:, [top]], axis=0)
    tied = lost - lost[top] <= max(ndtri(1 - 0.05 / max(len(lost) - 1, 1)), Z_95) * error + 1e-6
    return Verdict(
        best_threshold=None if tied.all() else thresholds[candidates[top]],
        indistinguishable_from_best=tuple(thresholds[index] for index in candidates[tied]),
    )


def figures(curves: Curves) -> Floats:
    """Stack what `regime_rows` reads: (4, thresholds + 1, times)."""
    return np.array([curves.years_lost, curves.error(), curves.error(-1), curves.years_on_adt])
