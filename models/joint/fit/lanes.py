"""Laying rows side by side in blocks, so that one vector instruction works on several men.

Row number `row` is in block `row // LANES` and lane `row % LANES`. Lanes and slots that no
row needs hold zeros. Everything is in single precision, which doubles the men in an instruction.
"""

import numpy as np

from models.arrays import Floats, Ints

LANES = 64


def side_by_side(values: Floats) -> Floats:
    """Turn one value for each row, (rows, ...), into (blocks, ..., lanes)."""
    laid = np.zeros((_blocks(len(values)), *values.shape[1:], LANES), np.float32)
    block, lane = np.divmod(np.arange(len(values)), LANES)
    laid[block, ..., lane] = values
    return laid


def in_slots(
    values: Floats, row: Ints, rows: int, group: Ints | int = 0, groups: int = 1
) -> tuple[Ints, Floats]:
    """Turn any number of items for each row, (items, fields), into (slots, fields, lanes).

    A slot holds at most one item of each row of a block, all of one group. Group g of block b has
    the slots from `first[b * groups + g]` up to the next entry of `first`, which is returned too.
    """
    block, lane = np.divmod(row, LANES)
    stretch = block * groups + group
    pile = stretch * LANES + lane
    heights = np.bincount(pile, minlength=_blocks(rows) * groups * LANES)
    first = np.append(0, heights.reshape(-1, LANES).max(axis=1).cumsum())
    height = pile.argsort(kind="stable").argsort() - (heights.cumsum() - heights)[pile]
    laid = np.zeros((first[-1], values.shape[1], LANES), np.float32)
    laid[first[stretch] + height, :, lane] = values
    return first, laid


def distinct(slots: Floats) -> tuple[Ints, Floats]:
    """Keep one copy of equal slots, and give the position of each slot's copy."""
    seen: dict[bytes, int] = {}
    copy = np.array([seen.setdefault(slot.tobytes(), len(seen)) for slot in slots])
    return copy, slots[np.unique(copy, return_index=True)[1]]


def _blocks(rows: int) -> int:
    return -(-rows // LANES)
