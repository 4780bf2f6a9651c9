"""Advancing one chain for each draw, and thinning where they end up to equally weighted samples.

A step is multiple-try independence sampling (iterated sampling importance resampling: Andrieu,
Lee and Vihola 2018). A chain has one try in each round. Its state takes the place of the try in the
round that it came from, and it moves to one of them in proportion to target over proposal, which
leaves its own target invariant.
"""

import numpy as np

from models.arrays import Floats, Ints

STEPS = 2


def relative(log_weight: Floats) -> Floats:
    """Give weights of which the largest along the first axis is 1, and none is quite 0."""
    weight = log_weight - log_weight.max(axis=0)
    return np.asarray(np.exp(weight.clip(-40, 0, out=weight), out=weight))


def chance_of_ending_at(log_weight: Floats) -> Floats:
    """Give each try's chance of being its chain's state after two steps, times 2.

    The tries are (rounds x steps, chains). No move is drawn: the chance is summed over every path,
    and over which of the two sets of tries goes first.
    """
    weight = relative(log_weight).reshape(-1, STEPS, log_weight.shape[1])
    total = weight.sum(axis=0)
    # After a first move to a try, the second is among it and the other set's other rounds.
    offered = (total - weight)[:, ::-1] + weight
    paths = weight / (total * offered)
    weight *= paths + (paths.sum(axis=0) - paths)[:, ::-1]
    return weight.reshape(log_weight.shape)


def resample(weight: Floats, hazard: Floats, count: int, offset: float) -> Ints:
    """Resample systematically. Done in order of hazard, it adds next to no noise to the risk."""
    order = _rough_order(hazard)
    # Whole numbers add up several times as fast.
    reached = (weight.take(order) * 2**40).astype(np.int64).cumsum()
    reached = reached * (count / reached[-1]) + offset
    # Sample k is the first try by which k + 1 are reached.
    return order.take(np.bincount(reached.astype(np.intp))[:count].cumsum())


def _rough_order(hazard: Floats) -> Ints:
    """Order positive numbers by their leading bits, four times as fast as `argsort`."""
    places = np.uint32((1 << len(hazard).bit_length()) - 1)
    keys = hazard.view(np.uint32) << 1
    keys &= ~places
    keys |= np.arange(len(hazard), dtype=np.uint32)
    keys.sort()
    return (keys & places).astype(np.intp)
