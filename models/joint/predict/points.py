"""Evenly spread points that stand in for random draws, at a fraction of their error."""

from functools import cache, lru_cache

import numpy as np
from scipy.special import gammaincinv, ndtri, stdtrit

from models.arrays import Floats, Ints

PROPOSAL_DF = 5
_STRIDES = np.sqrt([2, 3, 5, 7, 11, 13, 17, 19, 23])


@cache
def t_points(size: int, count: int) -> Floats:
    """Give standard multivariate t points, (size, count), of which every stretch is evenly spread.

    They come from the Kronecker sequence: the fractional parts of multiples of roots of primes.
    """
    cube = (0.5 + np.outer(_STRIDES[: size + 1], np.arange(count))) % 1
    stretch = np.sqrt(PROPOSAL_DF / (2 * gammaincinv(PROPOSAL_DF / 2, cube[0])))
    return np.asarray(ndtri(cube[1:]) * stretch, dtype=np.float32, order="C")


@lru_cache(maxsize=64)
def rotation(size: int, seed: int) -> Floats:
    """Give a random rotation. Turning the points is far quicker than making new ones."""
    turn, triangle = np.linalg.qr(np.random.default_rng(seed).standard_normal((size, size)))
    return np.asarray(turn * np.sign(np.diag(triangle)))


@cache
def shuffle(count: int) -> Ints:
    """Give a fixed permutation, which deals points to chains so that a chain's are unrelated."""
    return np.random.default_rng(0).permutation(count)


@cache
def t_errors(df: float, count: int) -> Floats:
    """Give t variates whose every stretch covers the distribution evenly."""
    golden = (0.5 + np.arange(count) * (5**0.5 - 1) / 2) % 1
    return np.asarray(stdtrit(df, (golden.argsort().argsort() + 0.5) / count), dtype=np.float32)
