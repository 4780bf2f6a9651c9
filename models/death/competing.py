"""Which comes first: recurrence, death from another cause, or neither."""

import numpy as np

from models.arrays import Floats


def first_events(recurrence: Floats, death: Floats) -> Floats:
    """Give the chances of recurrence first, death first and neither, shape (3, samples).

    Both arguments are cumulative hazards, (times, samples), on a grid that starts at 0. Within a
    step of the grid the two hazards are taken to keep their ratio.
    """
    well = np.exp(-(recurrence + death))
    step = np.diff(recurrence, axis=0)
    share = step / np.maximum(step + np.diff(death, axis=0), 1e-30)
    recurred = ((well[:-1] - well[1:]) * share).sum(axis=0)
    return np.array([recurred, np.maximum(1 - well[-1] - recurred, 0), well[-1]])
