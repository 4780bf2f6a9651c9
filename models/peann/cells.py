"""Events and exposure by interval, with patients of the same covariates merged."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from models.arrays import Floats, Ints
from models.peann.kernel import Inputs, Problem

TIME_SPAN = 4.0
"""Time runs from minus this to plus this, whatever its unit."""


@dataclass(frozen=True)
class Cells:
    """Follow-up as (patients, intervals), and the pattern of inputs that each patient has."""

    events: Floats
    exposure: Floats
    pattern: Ints
    inputs: Inputs
    """Each (inputs, patterns), with the patterns that are followed longest first."""
    reach: Ints
    """How many patterns are still followed in each interval."""
    has_arms: bool
    """The first covariate is a treatment."""

    @classmethod
    def of(
        cls, covariates: Floats, events: Floats, exposure: Floats, *, has_arms: bool = True
    ) -> Self:
        """Merge patients. A net gives the rate for each unit of `exposure`, which is the offset."""
        distinct, pattern = np.unique(covariates, axis=0, return_inverse=True)
        intervals, length = np.arange(events.shape[1]), np.zeros(len(distinct), int)
        followed = (exposure > 0) | (events > 0)
        np.maximum.at(length, pattern, (followed * (intervals + 1)).max(axis=1))
        order = np.argsort(-length, kind="stable")
        reach = (length > intervals[:, None]).sum(axis=1)
        inputs = as_inputs(distinct[order], has_arms=has_arms)
        return cls(events, exposure, np.argsort(order)[pattern], inputs, reach, has_arms)

    def __len__(self) -> int:
        return len(self.pattern)

    @property
    def times(self) -> Floats:
        """Give the middle of each interval, as the nets see it."""
        return TIME_SPAN * ((2 * np.arange(len(self.reach)) + 1) / len(self.reach) - 1)

    def merged(self, copies: Floats) -> tuple[Floats, Floats]:
        """Give events and exposure, (intervals, patterns), with so many copies of each patient."""
        shape = len(self.reach), self.inputs[0].shape[1]
        cell = (self.pattern[:, None] + shape[1] * np.arange(shape[0])).ravel()
        events, exposure = (
            np.bincount(cell, (values * copies[:, None]).ravel()).astype(float).reshape(shape)
            for values in (self.events, self.exposure)
        )
        return events, exposure

    def problem(self, copies: Floats, decays: Floats) -> Problem:
        """Give what the optimiser needs."""
        return (self.inputs, self.times, *self.merged(copies), self.reach, decays)


def as_inputs(covariates: Floats, *, has_arms: bool = True) -> Inputs:
    """Lay rows of covariates out as the nets take them.

    Each covariate also goes straight to the output, and so does its product with the treatment.
    """
    x = np.ascontiguousarray(np.vstack([np.ones(len(covariates)), covariates.T]))
    return x, np.vstack([x, x[1] * x[2:]]) if has_arms else x


def split_follow_up(time: Floats, event: Floats, edges: Floats) -> tuple[Floats, Floats]:
    """Give each patient's events and time at risk in each interval (edge, next edge]."""
    exposure = np.clip(time[:, None] - edges[:-1], 0, np.diff(edges))
    # The margin keeps a time that falls on an edge in one interval, whatever its unit.
    last = np.searchsorted(edges[1:] * (1 + 1e-9), time)
    return event[:, None] * (last[:, None] == np.arange(len(edges) - 1)), exposure
