"""Bias and coverage on simulated trials, and agreement with R's survey::svyglm."""

import argparse
import subprocess
from functools import partial

import numpy as np

from benchmarks.studies import study
from models.dose_delay.analysis import analyse
from models.parallel import run_each
from models.simulation.chemotherapy import TRUTH, simulate_courses

SVYGLM = """
d <- read.table(file("stdin"), col.names = c("dose", "delay", "y", "w"))
m <- survey::svyglm(y ~ dose + delay, survey::svydesign(~1, weights = ~w, data = d),
                    family = quasibinomial, control = list(epsilon = 1e-14))
cat(sprintf("%.15g", c(coef(m), survey::SE(m), confint(m))))
"""


def one_trial(model: int, seed: int) -> dict:
    """Give a simulated trial's odds ratios under each form of weights."""
    return analyse(simulate_courses(364, seed, extra=model == 2)).effects.by_weights


def report(args: argparse.Namespace) -> None:
    """Print the largest difference from R, and then a row for each model and form of weights."""
    courses = simulate_courses(364, 0, extra=True)
    found = analyse(courses)
    rows = zip(
        *found.totals.values(), courses.outcome, found.weight[courses.last_rows], strict=True
    )
    text = "\n".join(" ".join(map(str, row)) for row in rows)
    peer = subprocess.check_output([args.rscript, "-e", SVYGLM], input=text + "\n", text=True)
    ours = [
        (r.log_odds_ratio, r.standard_error, np.log(r.lower), np.log(r.upper))
        for r in found.effects.odds_ratios.values()
    ]
    print(f"From svyglm: {np.abs(np.array(peer.split(), float) - np.ravel(ours, 'F')).max():.1e}")
    for model in (1, 2):
        fits = run_each(partial(one_trial, model), range(args.trials))
        for form in fits[0]:
            cells = []
            for term in ("dose", "delay"):
                ratios, truth = [fit[form][term] for fit in fits], TRUTH[term]
                bias = np.mean([r.log_odds_ratio for r in ratios]) - truth
                covered = np.mean([r.lower <= np.exp(truth) <= r.upper for r in ratios])
                cells.append(f"{bias:+.3f} | {covered:.1%}")
            print(f"| {model} | {form} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    """Run both checks."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--rscript", default="Rscript")
    with study(parser) as args:
        report(args)


if __name__ == "__main__":
    main()
