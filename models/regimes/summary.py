"""From estimates and their errors to the rows that users read."""

from collections.abc import Sequence

import numpy as np

from models.arrays import Floats
from models.interval import Z_95, rounded
from models.regimes.results import Landmark, Regime

DECIMALS = 4


def regime_rows(
    thresholds: Sequence[float],
    horizon: float,
    figures: Floats,
    sizes: Sequence[float],
    supported: Sequence[bool],
) -> list[Regime]:
    """Give a row for each threshold, and last for never treating.

    `figures` has four rows: years lost, their error, the error of the gain, and years on ADT.
    """
    lost, error, gain_error, on_adt = figures
    spread = np.array([[0], [-Z_95], [Z_95]])
    rmst = np.clip(horizon - lost + spread * error, 0, horizon)
    gain = rmst[0] - rmst[0, -1] + spread * gain_error
    on_adt = np.clip(on_adt, 0, rmst[0]).round(DECIMALS)
    return [
        Regime(
            threshold=threshold,
            rmst=rounded(*rmst[:, index].tolist(), decimals=DECIMALS),
            gain=rounded(*gain[:, index].tolist(), decimals=DECIMALS),
            years_on_adt=on_adt[index],
            effective_sample_size=round(sizes[index], 1),
            supported=supported[index],
        )
        for index, threshold in enumerate([*thresholds, None])
    ]


def landmark_rows(mark: Landmark, thresholds: Sequence[float], horizon: float) -> list[Regime]:
    """Read a landmark's tables at a horizon within them, interpolating between whole years."""
    tables = np.array([mark.years_lost, mark.error, mark.gain_error, mark.years_on_adt])
    nearness = np.maximum(1 - np.abs(np.arange(1, tables.shape[1] + 1) - horizon), 0)
    return regime_rows(
        thresholds, horizon, nearness @ tables, mark.effective_sample_size, mark.supported
    )
