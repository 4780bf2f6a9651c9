"""Follow-up in counting-process form."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from models.arrays import Bools, Floats, Ints
from models.cohort.records import Patients

SAME_TIME = 1e-9
"""Lets an event at 6.1 years count as within 3 years of 3.1."""


@dataclass(frozen=True)
class Spells:
    """Stretches of time at risk, (start, stop], sorted by man and then time. None is empty."""

    man: Ints
    start: Floats
    stop: Floats
    event: Bools
    on_adt: Bools
    weight: Floats

    @classmethod
    def of(cls, men: Patients) -> Self:
        """Give each man one spell before salvage ADT and, if he had it, one after."""
        switch = np.minimum(men.salvage_adt_start, men.followup)
        start = np.column_stack([np.zeros(len(men)), switch]).ravel()
        stop = np.column_stack([switch, men.followup]).ravel()
        man, on_adt = np.divmod(np.arange(len(start)), 2)
        event = men.recurred[man] & (stop == men.followup[man])
        return cls(man, start, stop, event, on_adt == 1, np.ones(len(man))).take(stop > start)

    def __len__(self) -> int:
        return len(self.man)

    @property
    def last(self) -> Bools:
        """Mark each man's last spell."""
        return np.asarray(np.diff(self.man, append=-1) != 0)

    def take(self, rows: Ints | Bools) -> Self:
        """Pick spells by position or by mark."""
        return replace(self, **{f.name: getattr(self, f.name)[rows] for f in fields(self)})

    def within(self, start: float, stop: float) -> Self:
        """Keep a window of time, and the events in it, its last instant included."""
        inside = self.take((self.stop > start) & (self.start < stop - SAME_TIME))
        ended = inside.stop >= stop - SAME_TIME
        return replace(
            inside,
            start=np.maximum(inside.start, start),
            stop=np.where(ended, stop, inside.stop),
            event=inside.event & (inside.stop <= stop + SAME_TIME),
        )

    def cut(self, every: float) -> Self:
        """Split the spells at each multiple of a length of time."""
        first = np.floor(self.start / every).astype(int)
        pieces = np.ceil(self.stop / every).astype(int) - first
        row = np.repeat(np.arange(len(self)), pieces)
        cell = first[row] + np.arange(len(row)) - (pieces.cumsum() - pieces)[row]
        whole = self.take(row)
        stop = np.minimum(whole.stop, (cell + 1) * every)
        start = np.maximum(whole.start, cell * every)
        return replace(whole, start=start, stop=stop, event=whole.event & (stop == whole.stop))
