"""Gauss-Legendre integration of the hazard, in pieces that never cross one of its jumps."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, Ints

NODES_PER_PIECE = 3
_RULES = {count: np.polynomial.legendre.leggauss(count) for count in (2, NODES_PER_PIECE)}
# The PSA slope, and so the hazard, bends most in the first year.
_CUTS = np.concatenate([[0, 0.4, 1], np.arange(2, 102, 2)])


@dataclass(frozen=True)
class Nodes:
    """The integral over span s is the sum of `weight * f(years)` where `span` is s."""

    span: Ints
    years: Floats
    weight: Floats


def nodes(
    starts: Floats, ends: Floats, steps: Sequence[float], per_piece: int = NODES_PER_PIECE
) -> Nodes:
    """Lay nodes over spans of time, in order, with a cut at each step. An empty span gets none."""
    points, weights = _RULES[per_piece]
    cuts = np.sort(np.concatenate([_CUTS, steps]))
    low = np.maximum(starts[:, None], cuts[:-1])
    high = np.minimum(ends[:, None], cuts[1:])
    used = high > low
    half = (high - low)[used][:, None] / 2
    return Nodes(
        span=np.repeat(np.nonzero(used)[0], per_piece),
        years=(low[used][:, None] + half * (1 + points)).ravel(),
        weight=(half * weights).ravel(),
    )
