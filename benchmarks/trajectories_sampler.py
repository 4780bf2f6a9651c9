"""The per-patient sampler's accuracy and speed for the spline and take-off trajectories.

Both checks use two of the stored draws of a fit to simulated men. The spline is checked against
long runs of NUTS; take-offs, between which NUTS moves badly, against tempering.
"""

import argparse
import time
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
import nutpie
import pymc as pm
import pytensor.tensor as pt

from benchmarks.trajectories import assessed, fitted
from models.cohort.covariates import design
from models.joint.predict.population import Population
from tests.support.histories import drawn_from_the_model, generated
from tests.support.slow_risk import fast_risk
from tests.support.tempered_risk import cumulative_hazard, hazard_terms, tempered_risk

SEEDS = 10
_DATA = ("measured", "measured_psa", "limits", "limit_psa", "level", "slope", "weight", "mean")


def long_nuts(specification, draw):
    """Compile one man's posterior, with 5 degrees of freedom, and give a function for his risk."""
    size, scale = len(specification.trajectory.effects), draw.error_scale[0]
    root = np.linalg.cholesky(draw.effects_covariance[0])
    shapes = [(1, size), 1, (1, size), 1, (1, size), (1, size), 1, size]
    with pm.Model() as model:
        measured, psa, limits, limit, level, slope, weight, mean = (
            pm.Data(name, np.ones(shape)) for name, shape in zip(_DATA, shapes, strict=True)
        )
        effects = mean + (root * pm.Normal("z", shape=size)).sum(axis=1)
        residual = (psa - (measured * effects).sum(axis=1)) / scale
        angle = pt.arctan((limit - (limits * effects).sum(axis=1)) / scale / 5**0.5)
        below = 0.5 + (angle + pt.sin(2 * angle) * (0.5 + pt.cos(angle) ** 2 / 3)) / np.pi
        bounded = pt.minimum((slope * effects).sum(axis=1), specification.trajectory.steepest)
        log_ratio = draw.psa_level[0] * (level * effects).sum(axis=1) + draw.psa_slope[0] * bounded
        fit = pt.log(below).sum() - 3 * pt.log1p(residual**2 / 5).sum()
        pm.Potential("fit", fit - (weight * pt.exp(log_ratio)).sum())
    compiled = nutpie.compile_pymc_model(model)

    def risk(man):
        history, below = man.history, man.history.below_limit
        basis, y = specification.trajectory.level(history.years), np.log(history.psa + 0.1)
        centre = draw.effects_mean[0] @ design(man.baseline, specification.covariates)
        past = hazard_terms(specification, draw, man, 0, man.as_of)
        values = (basis[~below], y[~below], basis[below], y[below], *past, centre)
        data = dict(zip(_DATA, map(np.ascontiguousarray, values), strict=True))
        trace = nutpie.sample(
            compiled.with_data(**data), draws=12_500, chains=2, seed=1, progress_bar=False
        )
        z = trace.posterior["z"].values.reshape(-1, size)
        ahead = hazard_terms(specification, draw, man, man.as_of, man.as_of + 3)
        hazard = cumulative_hazard(specification, draw, ahead, (centre + z @ root.T).T)
        return -np.expm1(-hazard).mean()

    return risk


def accuracy(folder: Path, scenario: str, trajectory: str, count: int) -> None:
    """Print the worst figures for each kind of history."""
    whole = fitted(folder, scenario, trajectory)
    specification, chosen = whole.specification, np.array([0, len(whole.draws) - 1])
    population = Population.of(specification, whole.draws.take(np.tile(chosen, 250)))
    checks = [
        long_nuts(specification, draw)
        if trajectory == "spline"
        else partial(tempered_risk, specification, draw, batches=6)
        for draw in map(whole.draws.take, chosen[:, None])
    ]
    by_kind = defaultdict(list)
    for kind, man in generated(count, seed=42):
        slow = np.mean([check(man) for check in checks])
        runs = np.array([fast_risk(population, man, seed)[0] for seed in range(SEEDS)])
        by_kind[kind].append((np.abs(runs - slow).max(), abs(runs.mean() - slow), runs.std(ddof=1)))
    print("| Simulated history | Largest error | Largest bias | Largest Monte Carlo SD |")
    for kind, rows in by_kind.items():
        print(f"| {kind} |", *(f"{worst:.4f} |" for worst in np.max(rows, axis=0)))


def speed(folder: Path) -> None:
    """Print the CPU time of a risk and its guard, with the trajectories taking turns."""
    names = ("parametric", "spline", "takeoff")
    populations = [fitted(folder, "reference", name) for name in names]
    seconds = defaultdict(list)
    men = drawn_from_the_model(300, seed=5)
    for population in populations:
        for man in men[:50]:
            assessed(population, man)  # Fills the cache of points, as a server would have.
    for man in men:
        for name, population in zip(names, populations, strict=True):
            started = time.process_time()
            assessed(population, man)
            seconds[name].append(time.process_time() - started)
    for name, own in seconds.items():
        print(f"{name}: median {1000 * np.median(own):.1f} ms, mean {1000 * np.mean(own):.1f} ms")


def main() -> None:
    """Run one check."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=["spline", "takeoff", "speed"])
    parser.add_argument("--folder", type=Path, default=Path("build/trajectories"))
    parser.add_argument("--histories", type=int, default=200)
    args = parser.parse_args()
    if args.check == "speed":
        speed(args.folder)
    else:
        scenario = "takeoff" if args.check == "takeoff" else "initial-adt"
        accuracy(args.folder, scenario, args.check, args.histories)


if __name__ == "__main__":
    main()
