"""An estimate with its 95% interval."""

from models.record import Record

Z_95 = 1.96


class Interval(Record):
    """An estimate with its 95% interval."""

    estimate: float
    lower: float
    upper: float

    def __format__(self, style: str) -> str:
        return f"{self.estimate:{style}} ({self.lower:{style}} to {self.upper:{style}})"


def rounded(estimate: float, lower: float, upper: float, *, decimals: int) -> Interval:
    """Round an estimate and its bounds, and widen the bounds to hold it."""
    low, middle, high = (round(float(value), decimals) + 0.0 for value in (lower, estimate, upper))
    return Interval(estimate=middle, lower=min(low, middle), upper=max(high, middle))
