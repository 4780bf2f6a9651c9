"""The log distribution function of Student's t, as a table: what a "<0.1" result contributes."""

from functools import cache

import numpy as np
from scipy.special import stdtr

from models.arrays import Floats

TABLE_REACH = 8.0
"""The table is evenly spaced in asinh(x), from minus this to plus this: |x| up to 1,490."""
TABLE_CELLS = 8192


@cache
def log_cdf_table(df: float) -> Floats:
    """Tabulate log P(T < x) at the edges of the cells."""
    grid = np.linspace(-TABLE_REACH, TABLE_REACH, TABLE_CELLS + 1)
    return np.asarray(np.log(stdtr(df, np.sinh(grid))))


@cache
def _lines(df: float, dtype: np.dtype) -> tuple[Floats, Floats]:
    table = log_cdf_table(df)
    return table.astype(dtype), np.diff(table).astype(dtype)


def log_cdf(x: Floats, df: float) -> Floats:
    """Give log P(T < x) by linear interpolation, some 30 times as fast as the exact function."""
    start, rise = _lines(df, x.dtype)
    size = np.abs(x)
    # This is asinh(x), for which NumPy's own function is several times slower.
    position = np.copysign(np.log(size + np.sqrt(size * size + 1)), x)
    position += TABLE_REACH
    position *= TABLE_CELLS / (2 * TABLE_REACH)
    position.clip(0, TABLE_CELLS - 0.01, out=position)
    floor = np.floor(position)
    cell = floor.astype(np.intp)
    return np.asarray(start.take(cell) + (position - floor) * rise.take(cell))
