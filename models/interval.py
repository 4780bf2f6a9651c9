"""An estimate with its 95% interval."""

from models.record import Record


class Interval(Record):
    """An estimate with its 95% interval."""

    estimate: float
    lower: float
    upper: float
