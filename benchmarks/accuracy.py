"""The per-patient sampler against slow quadrature, and how often the guard withholds a risk.

Both use the reference model and simulated men.
"""

import argparse
from collections import defaultdict

import numpy as np

from app.prediction.served import ServedModel
from app.reading.model import read_model
from benchmarks.studies import study
from models.joint.predict.guard import Pattern, pattern
from models.joint.predict.sampler import sample
from models.parallel import run_each
from models.simulation.observe import simulate
from tests.support.histories import drawn_from_the_model, generated
from tests.support.slow_risk import fast_risk, slow_risk

SEEDS = 20


def compare(population, man) -> tuple[float, float]:
    """Give the sampler's largest error over several seeds, and its SD."""
    exact = slow_risk(population.specification, population.draws, man)
    runs = np.array([fast_risk(population, man, seed) for seed in range(SEEDS)])
    return np.abs(runs - exact).max(), runs.std(axis=0, ddof=1).max()


def withheld(population, men) -> float:
    """Give the share of men whom the guard stops."""
    return np.mean(run_each(lambda man: pattern(sample(population, man)) is Pattern.BEYOND, men))


def report(args: argparse.Namespace) -> None:
    """Print the worst figures for each kind of history."""
    population = ServedModel(read_model()).population
    cases = list(generated(args.histories, args.seed))
    results = run_each(lambda case: compare(population, case[1]), cases)
    by_kind = defaultdict(list)
    for (kind, _), result in zip(cases, results, strict=True):
        by_kind[kind].append(result)
    print("| Simulated history | Largest error | Largest Monte Carlo SD |\n| --- | --- | --- |")
    for kind, rows in by_kind.items():
        error, sd = np.max(rows, axis=0)
        print(f"| {kind} | {error:.4f} | {sd:.4f} |")

    cohort, _ = simulate(10_000, args.seed)
    groups = {"at a test chosen at random": drawn_from_the_model(10_000, args.seed)} | {
        f"at year {year}": [cohort.man(i, year) for i in np.flatnonzero(cohort.at_risk(year))]
        for year in (2, 5, 8)
    }
    for name, men in groups.items():
        share = withheld(population, men)
        print(f"Withheld {name}: {share:.2%} of {len(men)} men drawn from the model.")


def main() -> None:
    """Run both checks."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--histories", type=int, default=200)
    parser.add_argument("--seed", type=int, default=42)
    with study(parser) as args:
        report(args)


if __name__ == "__main__":
    main()
