"""One man's simulated futures under each threshold, summarised for his response."""

import datetime

import numpy as np

from app.prediction.regime_record import (
    Crossing,
    OwnProjection,
    OwnRegime,
    RegimeRequest,
    Waning,
)
from app.prediction.timeline import years_after
from models.arrays import Floats
from models.interval import Interval, rounded
from models.regimes.projection import Futures
from models.regimes.summary import DECIMALS


def own_projection(
    futures: Futures,
    thresholds: list[float],
    wanings: list[float],
    request: RegimeRequest,
    as_of: datetime.date,
    horizon: float,
) -> OwnProjection:
    """Give the means and intervals at the waning that he asked for, and the means at each."""
    chosen = wanings.index(request.adt_waning_per_year)
    free = futures.free_years[chosen]
    rmst, gain = _intervals(free), _intervals(free - free[-1])
    means = futures.free_years.mean(axis=2, dtype=float)
    tables = np.array([means, means - means[:, -1:], futures.adt_years.mean(axis=2, dtype=float)])
    mean_rmst, mean_gain, on_adt = tables[..., :-1].round(DECIMALS).tolist()
    crossings = []
    for years, (lower, median, upper) in zip(
        futures.crossing, _quantiles(futures.crossing), strict=True
    ):
        first, middle, last = (
            years_after(as_of, t) if t < horizon else None for t in (lower, median, upper)
        )
        chance = round(float((years < horizon).mean()), 3)
        crossings.append(Crossing(probability=chance, median=middle, lower=first, upper=last))
    return OwnProjection(
        adt_waning_per_year=request.adt_waning_per_year,
        regimes=[
            OwnRegime(
                threshold=threshold,
                already_passed=bool(futures.passed[index]),
                rmst=rmst[index],
                gain=gain[index],
                years_on_adt=on_adt[chosen][index],
                crossing=crossings[index],
            )
            for index, threshold in enumerate(thresholds)
        ],
        never_rmst=rmst[-1],
        by_waning=[
            Waning(
                adt_waning_per_year=w, rmst=mean_rmst[i], gain=mean_gain[i], years_on_adt=on_adt[i]
            )
            for i, w in enumerate(wanings)
        ],
    )


def _quantiles(values: Floats) -> list[list[float]]:
    """Give each row's lower bound, median and upper bound."""
    places = (np.array([0.025, 0.5, 0.975]) * values.shape[1]).astype(int)
    return list(np.sort(values, axis=1)[:, places].tolist())


def _intervals(values: Floats) -> list[Interval]:
    means = values.mean(axis=1, dtype=float).tolist()
    return [
        rounded(m, low, high, decimals=DECIMALS)
        for m, (low, _, high) in zip(means, _quantiles(values), strict=True)
    ]
