"""The alternatives that the likelihood sums over for each man: his possible take-offs.

Each row has its own change of variables from the man's z, so z is nearly standard normal whichever
row is true, and NUTS never has to cross from one explanation to another.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from models.arrays import Floats, Ints
from models.cohort.clinical import PSA_OFFSET, log_psa
from models.cohort.records import Cohort
from models.joint.fit.pilot import Pilot, fit_pilot
from models.joint.specification import Specification
from models.joint.takeoffs import (
    LOG_SLOPES,
    REACH_YEARS,
    YEAR_EDGES,
    Explanations,
    Options,
    explain,
)
from models.joint.trajectory import STEEPEST_SLOPE, Takeoff

_ROUGH_MEAN, _ROUGH_SD = np.array([3.0, -0.2]), np.array([1.0, 0.5])
_ROUGH_SLOPE_EFFECT = 2.0
_SURE_SHARE = 0.08
"""An option with at least this share of a man's rough posterior is always kept."""


@dataclass(frozen=True)
class Rows:
    """Rows in order of man. His effects in a row are `anchor + pull @ expected + spread @ z`."""

    man: Ints
    anchor: Floats
    pull: Floats
    spread: Floats
    added: Floats
    """What the row's take-off adds to his coefficients."""
    log_weight: Floats
    shares: Ints
    """(rows, 2): where its log chances are in (each cell, none by each cell, each size, 0)."""


def lay_rows(specification: Specification, cohort: Cohort, x: Floats) -> tuple[Pilot, Rows]:
    """Fit the pilot, and give each man one row or, if he can take off, one for each likely way."""
    pilot, men = fit_pilot(specification, cohort.tests, x), len(cohort)
    if not isinstance(specification.trajectory, Takeoff):
        return pilot, Rows(
            np.arange(men),
            pilot.anchor,
            pilot.pull,
            pilot.spread,
            np.zeros(pilot.effects.shape),
            np.zeros(men),
            np.zeros((men, 2), np.intp),
        )

    # The pilot is fitted again without the take-offs, which it had put down to the trend.
    added = np.empty((men, Options.until(0).coefficients.shape[1]))
    for man in range(men):
        options, _, share = _weigh(specification, cohort, man, x, pilot)
        added[man] = share @ options.coefficients
    tests = cohort.tests
    level = log_psa(tests.psa) - np.vecdot(Takeoff().level(tests.years), added[tests.man])
    pilot = fit_pilot(specification, replace(tests, psa=np.exp(level) - PSA_OFFSET), x)

    rng = np.random.default_rng(0)
    parts = [_likely_rows(specification, cohort, man, x, pilot, rng) for man in range(men)]
    return pilot, Rows(*map(np.concatenate, zip(*(vars(p).values() for p in parts), strict=True)))


def _weigh(
    specification: Specification, cohort: Cohort, man: int, x: Floats, pilot: Pilot
) -> tuple[Options, Explanations, Floats]:
    """Give a man's options, and a rough posterior over them."""
    options = Options.until(cohort.patients.followup[man] + REACH_YEARS)
    explained = explain(
        options,
        cohort.man(man, np.inf).history,
        pilot.mean @ x[man],
        np.linalg.inv(pilot.covariance),
        pilot.error_scale,
        specification.error_df,
    )
    log_share = explained.log_likelihood + options.log_prior(_ROUGH_MEAN, _ROUGH_SD)
    if cohort.patients.recurred[man]:
        slope = options.coefficients @ Takeoff().slope(cohort.patients.followup[[man]])[0]
        log_share += _ROUGH_SLOPE_EFFECT * np.minimum(slope, STEEPEST_SLOPE)
    return options, explained, softmax(log_share)


def _likely_rows(
    specification: Specification,
    cohort: Cohort,
    man: int,
    x: Floats,
    pilot: Pilot,
    rng: np.random.Generator,
) -> Rows:
    """Keep "none" and a systematic sample of the rest, weighted so that the sum is unbiased."""
    options, explained, share = _weigh(specification, cohort, man, x, pilot)
    chance = np.minimum(share / _SURE_SHARE, 1)
    chance[-1] = 1
    kept = np.flatnonzero(np.diff(np.floor(chance.cumsum() + rng.uniform(0.001, 0.999)), prepend=0))
    pull = explained.covariance[kept] @ np.linalg.inv(pilot.covariance)
    spread = np.linalg.cholesky(explained.covariance[kept])
    cells = len(YEAR_EDGES)
    shares = np.column_stack([options.cell[kept], 2 * cells + options.size[kept]])
    shares[-1] = cells + options.cell[-1], 2 * cells + len(LOG_SLOPES)
    return Rows(
        man=np.full(len(kept), man),
        anchor=explained.effects[kept] - pull @ (pilot.mean @ x[man]),
        pull=pull,
        spread=spread,
        added=options.coefficients[kept],
        log_weight=np.linalg.slogdet(spread)[1] - np.log(chance[kept]),
        shares=shares,
    )
