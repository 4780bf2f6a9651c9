"""Does the fit recover known parameters, with honest intervals? On simulated cohorts."""

import argparse
from collections import defaultdict

import numpy as np

from benchmarks.studies import study
from models.joint.fit.fitting import fit
from models.joint.fit.options import FitOptions, Sampling
from models.parallel import run_each
from models.simulation.observe import simulate
from models.simulation.reference import reference_truth

SHOWN_ALONE = ("psa_level", "psa_slope", "salvage_adt", "hazard.dose", "error_scale")


def one_cohort(patients: int, seed: int) -> list[tuple[str, float, float, bool]]:
    """Give each parameter's error, posterior SD, and whether its interval held the truth."""
    truth = reference_truth(dose_effect=-0.3)
    header = fit(
        simulate(patients, seed, truth)[0], FitOptions(sampling=Sampling(seed=seed))
    ).header
    true = truth.named(header.specification)
    return [
        (name, e.mean - true[name], (e.upper - e.lower) / 3.92, e.lower <= true[name] <= e.upper)
        for name, e in header.parameters.items()
    ]


def main() -> None:
    """Print bias, spread and coverage for each family of parameters."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=int, default=40)
    parser.add_argument("--patients", type=int, default=1200)
    with study(parser) as args:
        runs = run_each(lambda i: one_cohort(args.patients, 100 + i), range(args.cohorts))
    families = defaultdict(list)
    for name, *figures in (row for run in runs for row in run):
        families[name if name in SHOWN_ALONE else name.split(".")[0] + ".*"].append(figures)
        families["all"].append(figures)
    print(f"{args.cohorts} simulated cohorts of {args.patients} men\n")
    print(
        "| Parameters | Bias | RMSE | Posterior SD | 95% intervals that cover |\n"
        + "| --- " * 5
        + "|"
    )
    for name, rows in families.items():
        error, sd, covered = np.array(rows).T
        print(
            f"| {name} | {error.mean():+.3f} | {np.sqrt(np.mean(error**2)):.3f} "
            f"| {np.sqrt(np.mean(sd**2)):.3f} | {covered.mean():.1%} of {len(rows)} |"
        )


if __name__ == "__main__":
    main()
