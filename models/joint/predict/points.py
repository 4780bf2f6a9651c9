"""Evenly spread points that stand in for random draws, at a fraction of their error."""

from functools import cache, lru_cache

import numpy as np
from scipy.special import stdtrit

from models.arrays import Floats, Ints

PROPOSAL_DF = 5
_GOLDEN, _PLASTIC = (5**0.5 - 1) / 2, 0.7548776662466927
_STRIDES = np.array([_GOLDEN, _PLASTIC, _PLASTIC**2, *np.sqrt([2, 3, 7, 11, 13])])
"""The first spreads the radius most evenly, and the next two a direction in three dimensions."""


@lru_cache(maxsize=128)
def t_points(size: int, count: int, batch: int) -> Floats:
    """Give standard multivariate t points, (size, count), of which every stretch is evenly spread.

    Their polar coordinates come from a Kronecker sequence: the fractional parts of multiples of
    irrationals. Each batch takes it up where the one before left off.
    """
    cube = (0.5 + np.outer(_STRIDES[:size], np.arange(count) + batch * count)) % 1
    length = PROPOSAL_DF**0.5 * np.tan(_angle(cube[0], np.pi / 2, size - 1, PROPOSAL_DF - 1))
    points = np.empty((size, count), np.float32)
    for axis in range(size - 1, 0, -1):
        angle = _angle(cube[axis], np.pi if axis > 1 else 2 * np.pi, axis - 1, 0)
        points[axis], length = length * np.cos(angle), length * np.sin(angle)
    points[0] = length
    return points


def _angle(share: Floats, widest: float, sines: int, cosines: int) -> Floats:
    """Give quantiles of an angle whose density is a power of its sine times one of its cosine."""
    edges = np.linspace(0, widest, 2049)
    middle = edges[1:] - edges[1] / 2
    reached = np.append(0, (np.sin(middle) ** sines * np.cos(middle) ** cosines).cumsum())
    return np.asarray(np.interp(share * reached[-1], reached, edges))


@lru_cache(maxsize=64)
def chances(size: int, seed: int) -> tuple[Floats, float]:
    """Give all that a seed decides: a rotation of the points, and an offset between 0 and 1."""
    rng = np.random.default_rng(seed)
    turn, triangle = np.linalg.qr(rng.standard_normal((size, size)))
    return np.asarray(turn * np.sign(np.diag(triangle))), rng.uniform(0.001, 0.999)


@lru_cache(maxsize=128)
def dealing(rounds: int, hands: int, batch: int) -> Ints:
    """Cut places into rounds, and shuffle each, so that the points in one hand are unrelated."""
    places = np.arange(rounds * hands).reshape(rounds, hands)
    return np.random.default_rng(batch).permuted(places, axis=1).ravel()


@cache
def t_errors(df: float, count: int) -> Floats:
    """Give t variates whose every stretch covers the distribution evenly."""
    golden = (0.5 + np.arange(count) * _GOLDEN) % 1
    return np.asarray(stdtrit(df, (golden.argsort().argsort() + 0.5) / count), dtype=np.float32)
