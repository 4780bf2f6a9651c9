"""One PSA result, as requests give it and answers repeat it."""

import datetime
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, ConfigDict, Field

from app.reading import dates, values
from models.cohort.clinical import DAYS_PER_YEAR
from models.cohort.records import History, Tests
from models.record import Record


def _day(value: Any) -> datetime.date:
    if isinstance(value, datetime.date):
        return value
    if not isinstance(value, str) or not value[:4].isdigit():
        raise ValueError("write the date as YYYY-MM-DD")
    return dates.read_date(value)


Day = Annotated[datetime.date, BeforeValidator(_day)]


class PsaTest(Record):
    """One PSA result."""

    model_config = ConfigDict(strict=True)

    date: Day
    value: float = Field(ge=0, le=values.MAX_PSA, description="ng/mL. 0 is read as `<0.1`.")
    below_limit: bool = Field(default=False, description="The result was `<value`.")


def history_of(tests: Sequence[PsaTest], start: datetime.date) -> History:
    """Put tests in order, one for each day, in years from a day."""
    return Tests.tidy(
        np.zeros(len(tests), dtype=int),
        np.array([(test.date - start).days / DAYS_PER_YEAR for test in tests]),
        np.array([test.value for test in tests], dtype=float),
        np.array([test.below_limit for test in tests], dtype=bool),
    ).history()
