"""From the probability of each step to a weight for the whole path, and how even weights are."""

import numpy as np

from models.arrays import Floats, Ints
from models.record import Record

SMALLEST_CHANCE = 1e-3


class WeightSummary(Record):
    """The spread of a set of weights."""

    mean: float
    percentile_99: float
    largest: float
    effective_sample_size: float


def cumulative_sum(values: Floats, patient: Ints) -> Floats:
    """Sum down the first axis, starting afresh with each patient. His rows must be together."""
    total = np.cumsum(values, axis=0, dtype=float)
    new = np.diff(patient, prepend=patient[:1] - 1) != 0
    return np.asarray(total - (total[new] - values[new])[new.cumsum() - 1])


def cumulative_weights(chance: Floats, patient: Ints, numerator: Floats | float = 1.0) -> Floats:
    """Multiply numerator / chance over each patient's rows, up to and including each row.

    `chance` is the modelled probability of what happened in the row, and is floored at 0.001. A
    numerator stabilises the weights; it may depend only on what the weighted analysis conditions
    on. Rows are sorted by patient and time, and there may be further axes.
    """
    ratio = np.maximum(numerator, SMALLEST_CHANCE) / np.maximum(chance, SMALLEST_CHANCE)
    return np.exp(np.minimum(cumulative_sum(np.log(ratio), patient), 50))


def truncate(weights: Floats, *, cap: float) -> Floats:
    """Cut weights down to a cap."""
    return np.minimum(weights, cap)


def effective_sample_size(weights: Floats) -> Floats:
    """Give Kish's (sum w)^2 / sum w^2 down the first axis; 0 where there is no weight."""
    return np.asarray(weights.sum(axis=0) ** 2 / np.maximum((weights**2).sum(axis=0), 1e-300))


def summarise(weights: Floats) -> WeightSummary:
    """Describe the weights that are not 0."""
    used = weights[weights > 0] if weights.any() else np.zeros(1)
    return WeightSummary(
        mean=round(float(used.mean()), 3),
        percentile_99=round(float(np.percentile(used, 99)), 2),
        largest=round(float(used.max()), 2),
        effective_sample_size=round(float(effective_sample_size(used)), 1),
    )
