"""A study with two arms and a time to an event."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from models.arrays import Floats
from models.errors import InputError
from models.variables import Variable

FEWEST_EVENTS = 10
_FEWEST_AT_THE_END = 10


@dataclass(frozen=True)
class Trial:
    """One entry for each patient. The treatment's first level is the control."""

    time: Floats
    event: Floats
    treatment: Variable
    covariates: tuple[Variable, ...]

    def __post_init__(self) -> None:
        for variable in (self.treatment, *self.covariates):
            variable.require_variety()

    def usual_end(self) -> float:
        """Give the last time when each arm has ten patients at risk, or a tenth of a small arm."""
        arms = [np.sort(self.time[self.treatment.values == arm]) for arm in (0, 1)]
        return float(min(t[-min(_FEWEST_AT_THE_END, len(t) // 10 + 1)] for t in arms))

    def require_events(self, until: float) -> None:
        """Refuse follow-up that cannot support a hazard ratio."""
        if not 0 < until <= self.time.max():
            raise InputError(
                f"The analysis cannot end at time {until:g}: it must end after 0, and within the "
                f"longest follow-up, {self.time.max():g}."
            )
        seen = (self.event > 0) & (self.time <= until)
        if seen.sum() < FEWEST_EVENTS:
            raise InputError(
                f"There are {seen.sum()} events by time {until:g}, and at least {FEWEST_EVENTS} "
                "are needed."
            )
        for arm, mark in self.treatment.groups().items():
            if not seen[mark].any():
                raise InputError(
                    f"Nobody with {arm} has an event by time {until:g}, so the hazard ratio has "
                    "no finite estimate (separation)."
                )

    def design(self) -> Floats:
        """Give the nets' covariates, with the treatment first, as -0.5 or 0.5."""
        return coded([self.treatment, *self.covariates])


def coded(variables: list[Variable]) -> Floats:
    """Centre each level's mark, and turn numbers into normal scores, which no outlier sways.

    Half a normal score has the spread of an evenly split mark, so the decay treats both alike.
    """
    return np.column_stack(
        [
            column - 0.5 if variable.levels else ndtri(rankdata(column) / (len(column) + 1)) / 2
            for variable in variables
            for column in variable.columns().values()
        ]
    )
