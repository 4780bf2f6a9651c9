"""The bootstrap over patients. The seed fixes the result, however many processes share the work."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import ndtr, ndtri

from models.arrays import Floats, Ints
from models.cohort.records import Cohort, Tests
from models.interval import Interval, rounded
from models.parallel import run_each

_USABLE_SHARE = 0.8
_TAILS = np.array([0.025, 0.975])


def bootstrap(
    statistic: Callable[[Ints], Floats], patients: int, samples: int, *, seed: int
) -> Floats:
    """Apply a statistic to the positions of patients drawn with replacement: (samples, ...).

    The statistic may give NaN where a sample cannot support it.
    """

    def once(stream: np.random.SeedSequence) -> Floats:
        return statistic(np.sort(np.random.default_rng(stream).integers(patients, size=patients)))

    return np.array(run_each(once, np.random.SeedSequence(seed).spawn(samples)))


def percentile_interval(replicates: Floats, estimate: Floats | None = None) -> Floats:
    """Give the 95% interval, (2, ...), leaving out NaN; with the estimate, Efron's bias-corrected.

    The corrected interval takes the quantiles at Phi(2 z0 +- 1.96), where Phi(z0) is the share of
    replicates below the estimate.
    """
    if estimate is None:
        return np.asarray(np.nanquantile(replicates, _TAILS, axis=0))
    flat = replicates.reshape(len(replicates), -1)
    bounds = np.empty((2, flat.shape[1]))
    for index, centre in enumerate(np.ravel(estimate)):
        known = flat[~np.isnan(flat[:, index]), index]
        below = ((known < centre).sum() + (known == centre).sum() / 2 + 0.5) / (len(known) + 1)
        bounds[:, index] = np.quantile(known, ndtr(2 * ndtri(below) + ndtri(_TAILS)))
    return bounds.reshape(2, *replicates.shape[1:])


def from_replicates(estimate: float, replicates: Floats) -> Interval | None:
    """Give the percentile interval, or None where too many samples could not be estimated."""
    finite = replicates[np.isfinite(replicates)]
    if not np.isfinite(estimate) or len(finite) < _USABLE_SHARE * len(replicates):
        return None
    lower, upper = percentile_interval(finite)
    return rounded(estimate, lower, upper, decimals=5)


def rows_of(first_row: Ints, drawn: Ints) -> tuple[Ints, Ints]:
    """Give the rows of drawn patients, and which draw each row belongs to.

    Patient i owns the rows from `first_row[i]` up to `first_row[i + 1]`.
    """
    counts = np.diff(first_row)[drawn]
    draw = np.repeat(np.arange(len(drawn)), counts)
    return np.arange(len(draw)) + (first_row[drawn] - counts.cumsum() + counts)[draw], draw


def resample(cohort: Cohort, drawn: Ints) -> Cohort:
    """Give the cohort of drawn men. A man's copies keep his id, and so stay in one fold."""
    men, tests = cohort.patients, cohort.tests
    rows, man = rows_of(cohort.first_test, drawn)
    return replace(
        cohort,
        patients=men.where(drawn),
        tests=Tests(man, tests.years[rows], tests.psa[rows], tests.below_limit[rows]),
    )
