"""Bias and coverage of each estimate of the effect of salvage ADT, on simulated cohorts.

A man's own log hazard ratio is -1.5. The marginal model is judged against its own truth: the Cox
estimate in a very large cohort whose candidates for ADT start it at random.
"""

import argparse
import time
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.studies import study
from models.parallel import run_each
from models.salvage.effect import salvage_effect
from models.salvage.methods import candidate_visits, marginal_structural, since_entry
from models.simulation.men import Men, draw_men, whole_days
from models.simulation.observe import ADT_DELAY_YEARS, observe, usual_care
from models.simulation.reference import reference_truth
from models.survival.spells import Spells

OWN_EFFECT = -1.5
METHODS = ("naive", "two_stage", "sequential_stratification", "marginal_structural")
REFERENCE = reference_truth()
TRUTH = replace(
    REFERENCE, parameters=replace(REFERENCE.parameters, salvage_adt=np.array([OWN_EFFECT]))
)


def mild_care(men: Men, rng: np.random.Generator) -> np.ndarray:
    """Start ADT at 3 to 4 times the odds for each tenfold PSA, so that any man might get it."""
    odds = 0.008 * np.clip(men.visit_psa + 0.1, 0.5, 50) ** 0.55
    return _started(men, odds / (1 + odds), rng)


def marginal_truth(care) -> float:
    """Give the log hazard ratio if candidates began ADT as often, but by time alone."""
    rng = np.random.default_rng(0)
    men = draw_men(80_000, TRUTH, rng)
    visits, _ = candidate_visits(observe(men, care(men, rng)), seed=0)
    entry = np.full(len(men.patients), np.inf)
    entry[visits.man[visits.first]] = visits.years[visits.first]
    nth = np.arange(len(visits)) - np.searchsorted(visits.man, visits.man)
    by_visit = np.bincount(nth, visits.starts, 50) / np.maximum(np.bincount(nth, minlength=50), 1)
    since = (men.visit_years >= entry[:, None]).cumsum(axis=1)
    start = _started(men, np.append(0, by_visit)[since], rng)
    spells = Spells.of(observe(men, start).patients)
    spells = replace(spells, start=np.maximum(spells.start, entry[spells.man]))
    return marginal_structural(since_entry(spells.take(spells.stop > spells.start))).estimate


def _started(men: Men, chance: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    visit = np.where(rng.random(chance.shape) < chance, men.visit_years, np.inf).min(axis=1)
    return whole_days(visit + rng.uniform(*ADT_DELAY_YEARS, len(visit)))


def one_cohort(care, patients: int, seed: int) -> tuple[list[tuple[float, float]], float]:
    """Give each method's estimate and standard error, and the seconds that all of them took."""
    rng = np.random.default_rng(seed)
    men = draw_men(patients, TRUTH, rng)
    cohort, started = observe(men, care(men, rng)), time.perf_counter()
    effect = salvage_effect(cohort, seed)
    ratios = [getattr(effect, method) for method in METHODS]
    found = [(r.log_hazard_ratio, r.standard_error) if r else (np.nan, np.nan) for r in ratios]
    return found, time.perf_counter() - started


def main(args: argparse.Namespace) -> None:
    """Print a table like the talk's, for each pattern of care."""
    print("| Care | Method | Truth | Bias | SD | Mean SE | Coverage |\n" + "| --- " * 7 + "|")
    for name, care in (("reference", usual_care), ("mild", mild_care)):
        truths = [OWN_EFFECT] * 3 + [marginal_truth(care)]
        runs = run_each(partial(one_cohort, care, args.patients), range(1, 1 + args.cohorts))
        found = np.array([run[0] for run in runs]).transpose(1, 2, 0)
        for method, truth, (estimate, error) in zip(METHODS, truths, found, strict=True):
            print(
                f"| {name} | {method} | {truth:.2f} | {np.nanmean(estimate) - truth:+.3f} "
                f"| {np.nanstd(estimate, ddof=1):.3f} | {np.nanmean(error):.3f} "
                f"| {np.mean(abs(estimate - truth) <= 1.96 * error):.1%} |"
            )
    print(f"\nOne cohort takes {np.median([run[1] for run in runs]):.1f} s.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=int, default=200)
    parser.add_argument("--patients", type=int, default=2800)
    with study(parser) as arguments:
        main(arguments)
