"""One man's own future under each threshold, simulated from his posterior in the joint model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from models.arrays import Bools, Floats
from models.cohort.clinical import ZERO_PSA_LIMIT, log_psa
from models.cohort.records import History
from models.joint.predict.sampler import Posterior

TEST_INTERVAL_YEARS = 0.5
_THINNING = 4


@dataclass(frozen=True)
class Futures:
    """Simulated futures. Times count from `as_of`; the last regime is never treating."""

    passed: Bools
    """(thresholds,): he is past it already, so ADT starts now."""
    crossing: Floats
    """(thresholds, futures): the prompting test if he stays free of recurrence; or infinity."""
    free_years: Floats
    """(wanings, thresholds + 1, futures): expected years free of recurrence."""
    adt_years: Floats


def already_passed(history: History, thresholds: Floats) -> Bools:
    """Mark the thresholds that a rising test has gone above, with none back below since."""
    psa = np.where(history.below_limit, 0, history.psa)
    rising = np.diff(history.psa, prepend=np.inf) > 0
    lowest_since = np.minimum.accumulate(psa[::-1])[::-1]
    return np.asarray(lowest_since[rising].max(initial=0) > thresholds)


def project(
    posterior: Posterior,
    thresholds: Sequence[float],
    *,
    horizon: float,
    delay: float,
    wanings: Sequence[float],
    seed: int,
    death: Callable[[Floats, int], Floats] | None = None,
) -> Futures:
    """Test him every six months, and start ADT `delay` after the first rise above a threshold.

    ADT's log hazard ratio shrinks towards 0 by each of `wanings` a year (equation 7 of Shen, Wang
    and Taylor). Every regime sees the same tests, so differences between them carry little noise.
    With `death`, his cumulative hazard of it by years ahead, only years alive count.
    """
    man, population = posterior.man, posterior.population
    # The samples are in order of risk, so every few make an even spread.
    kept = np.arange(_THINNING // 2, len(posterior.draw), _THINNING)
    effects, draw = posterior.effects[:, kept], posterior.draw[kept]
    last_test = man.history.years[-1] - man.as_of if len(man.history) else -np.inf
    tests = np.arange(max(last_test + TEST_INTERVAL_YEARS, 0), horizon, TEST_INTERVAL_YEARS)

    specification = population.specification
    errors = np.random.default_rng(seed).standard_t(specification.error_df, (len(tests), len(kept)))
    level = specification.trajectory.level(man.as_of + tests) @ effects
    level += population.draws.error_scale[draw] * errors
    level = np.maximum(level, log_psa(np.array(ZERO_PSA_LIMIT)))
    latest = log_psa(man.history.psa[-1]) if len(man.history) else np.inf
    rises = np.where(np.diff(level, axis=0, prepend=latest) > 0, level, -np.inf)
    highest = np.maximum.accumulate(rises, axis=0)
    prompt = (highest <= log_psa(np.array([*thresholds, np.inf]))[:, None, None]).sum(axis=1)
    passed = already_passed(man.history, np.array(thresholds))
    prompt[:-1][passed] = len(tests) + 1

    # Many thresholds start a future at the same test, and each such pair is worked out once.
    pairs, pair = np.unique(prompt * len(kept) + np.arange(len(kept)), return_inverse=True)
    which, future = np.divmod(pairs, len(kept))
    starts = np.append(np.minimum(tests + delay, horizon), [horizon, 0])
    edges = np.union1d(starts, np.append(tests, np.arange(0, min(horizon, 0.5), 0.125)))
    hazard = posterior.hazard.take(kept).cumulative(effects, man.as_of + edges)
    steps = np.diff(hazard, axis=0, prepend=np.float32(0))[:, future]
    since = ((edges[:-1] + edges[1:])[:, None] / 2 - starts).astype(np.float32)[:, which]
    effect = population.draws.salvage_adt[draw].astype(np.float32)[future]
    on_adt, lengths = since > 0, np.diff(edges).astype(np.float32)
    direction = np.sign(effect) * on_adt

    dying = np.diff(death(edges, len(kept)), axis=0).astype(np.float32)[:, future] if death else 0

    free, treated = [], []
    for waning in wanings:
        log_ratio = direction * np.maximum(np.abs(effect) - waning * since, 0)
        share = _share_survived(steps * np.exp(log_ratio) + dying)
        free.append((lengths @ share)[pair])
        treated.append((lengths @ (share * on_adt))[pair])
    crossing = np.append(tests, [np.inf, 0])[prompt[:-1]]
    return Futures(passed, crossing, np.array(free), np.array(treated))


def _share_survived(steps: Floats) -> Floats:
    """Give the mean share of each step that he spends free of recurrence, from its hazard."""
    steps = np.clip(steps, 1e-9, 30)
    falls = -np.expm1(-steps)
    share, free = falls / steps, np.ones_like(steps[0])
    for step, fall in zip(share, falls, strict=True):
        step *= free
        free *= 1 - fall
    return np.asarray(share)
