"""Times in whole months or years, which make false peaks if they are taken as exact."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from models.arrays import Floats

Direction = Literal["up", "nearest", "down"]
_STEPS_AFTER: dict[Direction, float] = {"up": 0, "nearest": 0.5, "down": 1}
"""How far after its recorded time an event may have come."""


@dataclass(frozen=True)
class Rounding:
    """The step that times were rounded to, and which way."""

    step: float
    direction: Direction

    @classmethod
    def of(cls, event_times: Floats, direction: Direction | None = None) -> Self | None:
        """Find the usual step between event times, if most events share their time with another.

        Rounding up leaves no events at 0, to the nearest half a step's worth, and down a whole.
        """
        times, counts = np.unique(event_times, return_counts=True)
        if len(times) < 2 or counts[counts > 1].sum() < len(event_times) / 2:
            return None
        pairs = counts[1:] * counts[:-1]
        step = float(np.quantile(np.diff(times), 0.5, weights=pairs, method="inverted_cdf"))
        at_zero, at_one = np.histogram(event_times / step, [0, 0.5, 1.5])[0]
        if direction is None:
            direction = "down" if at_zero > 0.75 * at_one else "nearest"
            direction = "up" if at_zero < 0.25 * at_one else direction
        return cls(step, direction)

    def split_follow_up(self, time: Floats, event: Floats, edges: Floats) -> tuple[Floats, Floats]:
        """Give events and time at risk in each interval, with each time spread over its step.

        Nobody is followed beyond the longest time, and those censored at the last edge reached it.
        """
        instant, completed = 1e-6 * self.step, (time >= edges[-1]) & (event == 0)
        after = time + _STEPS_AFTER[self.direction] * self.step
        latest = np.clip(after, instant, time.max())
        earliest = np.where(completed, time, after - self.step)
        earliest, latest = np.clip(earliest, 0, latest - instant)[:, None], latest[:, None]
        width = latest - earliest
        ended = np.clip((edges - earliest) / width, 0, 1)
        followed = np.minimum(edges, earliest) + width * ended * (1 - ended / 2)
        return event[:, None] * np.diff(ended), np.diff(followed)

    def note(self) -> str:
        """Say what was assumed."""
        way = "to the nearest" if self.direction == "nearest" else f"{self.direction} to a"
        return (
            f"Times are taken as rounded {way} step of {self.step:.3g}, and each is spread over "
            "its step. The way of rounding (--rounding) sways the first and last intervals."
        )
