"""Laying rows side by side in blocks, so that one vector instruction works on several men.

Row number `place` is in block `place // LANES` and lane `place % LANES`. Lanes and slots that no
row needs hold zeros. Everything is in single precision, which doubles the men in an instruction.
"""

import numpy as np

from models.arrays import Floats, Ints

LANES = 64


def side_by_side(values: Floats, place: Ints) -> Floats:
    """Turn one value for each row, (rows, ...), into (blocks, ..., lanes)."""
    laid = np.zeros((_blocks(place), *values.shape[1:], LANES), np.float32)
    laid[place // LANES, ..., place % LANES] = values
    return laid


def in_slots(
    values: Floats, row: Ints, place: Ints, group: Ints | int = 0, groups: int = 1
) -> tuple[Ints, Floats]:
    """Turn any number of items for each row, (items, fields), into (slots, fields, lanes).

    A slot holds at most one item of each row of a block, all of one group. Group g of block b has
    the slots from `first[b * groups + g]` up to the next entry of `first`, which is returned too.
    """
    block, lane = np.divmod(place[row], LANES)
    stretch = block * groups + group
    pile = stretch * LANES + lane
    heights = np.bincount(pile, minlength=_blocks(place) * groups * LANES)
    first = np.append(0, heights.reshape(-1, LANES).max(axis=1).cumsum())
    height = pile.argsort(kind="stable").argsort() - (heights.cumsum() - heights)[pile]
    laid = np.zeros((first[-1], values.shape[1], LANES), np.float32)
    laid[first[stretch] + height, :, lane] = values
    return first, laid


def _blocks(place: Ints) -> int:
    return -(-len(place) // LANES)
