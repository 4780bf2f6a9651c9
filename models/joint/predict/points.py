"""Evenly spread points that stand in for random draws, at a fraction of their error."""

from functools import cache

import numpy as np
from scipy.special import gammaincinv, ndtri, stdtrit
from scipy.stats import qmc

from models.arrays import Floats, Ints

PROPOSAL_DF = 5


def t_points(size: int, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Give sorted uniforms (count,), and standard multivariate t points (size, count).

    The points that go with any stretch of the uniforms are evenly spread too. The seed enters by
    rotating the points and shifting the uniforms, which is far quicker than making new ones.
    """
    points = _hammersley(size, count)
    rotation, triangle = np.linalg.qr(rng.standard_normal((size, size)))
    rotation *= np.sign(np.diag(triangle))
    return (np.arange(count) + rng.random()) / count, rotation.astype(np.float32) @ points


@cache
def _hammersley(size: int, count: int) -> Floats:
    cube = qmc.Sobol(size + 1, rng=0).random_base2((count - 1).bit_length())[:count].T
    cube = np.maximum(cube, 2.0**-31)  # A long sequence can hold an exact 0.
    stretch = np.sqrt(PROPOSAL_DF / (2 * gammaincinv(PROPOSAL_DF / 2, cube[0])))
    return np.asarray(ndtri(cube[1:]) * stretch, dtype=np.float32, order="C")


@cache
def shuffle(count: int) -> Ints:
    """Give a fixed permutation, which deals points to chains so that a chain's are unrelated."""
    return np.random.default_rng(0).permutation(count)


@cache
def t_errors(df: float, count: int) -> Floats:
    """Give t variates whose every stretch covers the distribution evenly."""
    golden = (0.5 + np.arange(count) * (5**0.5 - 1) / 2) % 1
    return np.asarray(stdtrit(df, (golden.argsort().argsort() + 0.5) / count), dtype=np.float32)
