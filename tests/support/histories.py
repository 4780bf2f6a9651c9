"""Generated men for checking the sampler: ordinary ones, and each awkward kind."""

import numpy as np

from models.cohort.records import Baseline, History, Man
from models.simulation.observe import simulate

TYPICAL = Baseline(psa=10.0, t_stage=3, gleason=7)


def man(years, psa, *, as_of=None, baseline=TYPICAL, below_limit=None):
    """Build a man from lists, known up to his last test unless told otherwise."""
    years, psa = np.array(years, dtype=float), np.array(psa, dtype=float)
    below = np.zeros(len(psa), bool) if below_limit is None else np.array(below_limit, bool)
    return Man(baseline, History(years, psa, below), years[-1] if as_of is None else as_of)


def drawn_from_the_model(count, seed, truth=None):
    """Give simulated men, each as he was known at one of his tests."""
    cohort, _ = simulate(int(count * 1.1) + 10, seed, truth)
    rng, first = np.random.default_rng(seed), cohort.first_test
    tested = np.flatnonzero(np.diff(first))[:count]
    return [cohort.man(i, cohort.tests.years[rng.integers(first[i], first[i + 1])]) for i in tested]


def generated(count, seed):
    """Give (kind, man) pairs, in equal numbers of each kind."""
    rng = np.random.default_rng(seed)
    kinds = list(_KINDS.items())
    for i, source in enumerate(drawn_from_the_model(count, seed)):
        kind, change = kinds[i % len(kinds)]
        yield kind, change(source, rng)


def _one_psa(source, rng):
    return man([rng.uniform(0, 6)], [rng.lognormal(1, 1.3)], baseline=source.baseline)


def _long_gap(source, rng):
    years = [0.3, 0.8, 0.8 + rng.uniform(3, 9)]
    psa = source.baseline.psa * np.array([0.3, 0.15, rng.lognormal(-0.5, 1.5)])
    return man(years, psa, baseline=source.baseline, as_of=years[-1] + rng.uniform(0, 2))


def _below_limit(source, rng):
    n = rng.integers(1, 13)
    limit = rng.choice([0.02, 0.1, 0.5])
    years = 0.5 * np.arange(1, n + 1)
    return man(years, [limit] * n, below_limit=[True] * n, baseline=source.baseline)


def _two_modes(source, rng):
    n = rng.integers(2, 7)
    years = 0.25 + 0.5 * np.arange(n + 1)
    psa = 0.5 * np.exp(3 * (1 + years) ** -1.5)
    years[-1] += rng.uniform(0, 1.5)
    psa[-1] *= np.exp(rng.uniform(1.5, 4))
    return man(years, psa, baseline=source.baseline)


def _steep_rise(source, rng):
    years = 0.25 + 0.5 * np.arange(rng.integers(3, 12))
    level = -1 + 3 * (1 + years) ** -1.5 + rng.uniform(0.6, 1.5) * years
    psa = np.exp(level + rng.normal(0, 0.25, len(years)))
    return man(years, psa, baseline=source.baseline, as_of=years[-1] + rng.uniform(0, 1.5))


def _no_psa(source, rng):
    return man([], [], baseline=source.baseline, as_of=rng.choice([0, rng.uniform(0, 4)]))


def _stray(source, rng):
    history = source.history
    psa = history.psa.copy()
    psa[rng.integers(len(psa))] *= rng.choice([0.1, 10])
    return man(history.years, psa, baseline=source.baseline, below_limit=history.below_limit)


_KINDS = {
    "ordinary": lambda source, _: source,
    "one PSA": _one_psa,
    "long gap": _long_gap,
    "all below the limit": _below_limit,
    "two modes": _two_modes,
    "steep rise": _steep_rise,
    "no PSA": _no_psa,
    "stray value": _stray,
}
