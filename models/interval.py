"""An estimate with its 95% interval."""

import numpy as np

from models.arrays import Floats
from models.bootstrap import percentile_interval
from models.record import Record

_USABLE_SHARE = 0.8


class Interval(Record):
    """An estimate with its 95% interval."""

    estimate: float
    lower: float
    upper: float


def from_replicates(estimate: float, replicates: Floats) -> Interval | None:
    """Give the percentile interval, or None where too many samples could not be estimated."""
    finite = replicates[np.isfinite(replicates)]
    if not np.isfinite(estimate) or len(finite) < _USABLE_SHARE * len(replicates):
        return None
    lower, upper = percentile_interval(finite)
    return Interval(
        estimate=round(estimate, 5),
        lower=round(min(lower, estimate), 5),
        upper=round(max(upper, estimate), 5),
    )
