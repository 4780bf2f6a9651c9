"""The optional sections of an answer, each there only when `include` names it."""

import datetime
from typing import Any, Literal

from pydantic import Field

from app.prediction.psa_test import PsaTest
from models.record import Record

_MAY_BE_TOO_LOW = {
    "psa_not_below_baseline",
    "psa_higher_than_expected",
    "psa_rising",
    "psa_rising_after_hormones",
}


def optional(description: str = "Only when `include` names it.") -> Any:
    """Declare a field that is left out of the JSON when it has no value."""
    return Field(default=None, exclude_if=lambda value: value is None, description=description)


class Phoenix(Record):
    """Biochemical failure: a PSA at least 2 ng/mL above the lowest before it."""

    met: bool
    date: datetime.date | None = Field(description="The first test that met it.")
    met_by_latest: bool
    threshold: float | None = Field(description="His nadir so far plus 2, in ng/mL.")


class DoublingTime(Record):
    """From three or more detectable tests since the nadir, within two years of the latest."""

    status: Literal["rising", "not_rising", "too_few_tests"]
    months: float | None = None
    psa_used: list[PsaTest] = Field(default_factory=list)


class Bounce(Record):
    """A rise with the size and timing of a harmless bounce. Only later tests can confirm one."""

    status: Literal["possible", "fell_back"]
    peak: PsaTest


class Clinical(Record):
    """What a clinician would work out by hand. No model is involved."""

    nadir: PsaTest | None
    phoenix: Phoenix
    doubling_time: DoublingTime
    eau_risk_group: Literal["low", "high"] | None = Field(
        description="The EAU group for biochemical failure after radiotherapy; null without one."
    )
    bounce: Bounce | None


class RiskAtTest(Record):
    """His risk over the horizon from the day of a test, given the tests up to and including it."""

    psa: PsaTest
    status: str = Field(description="`ok`, or the code of the reason why there is no risk.")
    probability: float | None = None
    lower: float | None = None
    upper: float | None = None
    warnings: list[str] = Field(default_factory=list, description="Codes, as in a prediction.")

    @property
    def doubted(self) -> bool:
        """Tell whether a rise in PSA means that this risk may be too low."""
        return not _MAY_BE_TOO_LOW.isdisjoint(self.warnings)


class RiskHistory(Record):
    """How his risk has moved."""

    visits: list[RiskAtTest]
    complete: bool = Field(description="False if there were too many tests to score each one.")
    level: float
    first_passed: datetime.date | None = Field(description="The first of `visits` above `level`.")
    first_withheld: datetime.date | None = Field(
        description="The first of `visits` with no risk. It may have been above `level` then."
    )


class NextTest(Record):
    """His risk from the next test, if he has no recurrence or treatment before it."""

    date: datetime.date
    low: RiskAtTest = Field(description="At the foot of the 95% forecast band.")
    expected: RiskAtTest = Field(description="At the median.")
    high: RiskAtTest = Field(description="At the top of the band, or his latest PSA if higher.")


class RiskCrossing(Record):
    """When his risk would pass a level, on today's tests. Null is not by `searched_until`."""

    level: float
    searched_until: datetime.date
    cumulative: datetime.date | None = Field(description="For the risk counted from `as_of`.")
    cumulative_earliest: datetime.date | None = Field(description="For its upper 95% limit.")
    cumulative_latest: datetime.date | None = Field(description="For its lower 95% limit.")
    rolling: datetime.date | None = Field(
        description="For the risk over the horizon from that day, if he has not recurred by then."
    )
