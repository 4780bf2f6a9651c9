"""Every regime estimator against counterfactual truth, in tables like the paper's Table 1.

python -m benchmarks.regimes [--cohorts 200] [--forest-cohorts 20] [--cache DIR] [SETTING ...]
"""

import argparse
from dataclasses import replace
from functools import partial

import numpy as np
from joblib import Memory

from app.cli.output import print_table
from benchmarks import studies
from models.parallel import run_each
from models.regimes.augmented import Augmented
from models.regimes.nelson_aalen import STEP_YEARS, nelson_aalen, papers_sum
from models.regimes.plan import Plan
from models.regimes.study import prepare
from models.simulation.observe import ADT_DELAY_YEARS, simulate
from models.simulation.scenarios import CURVED, LINEAR, ScenarioMen
from models.weights.visits import visits_of

SCENARIOS = {"scenario-1": LINEAR, "scenario-2": CURVED}
AS_PRINTED = "forest, as printed"
"""With the paper's numerator and its sum of left endpoints, and judged against that same sum."""
FIRST_SEED = 1000


def plan_of(setting):
    """Give a setting's plan, and the step of its Nelson-Aalen curves."""
    if scenario := SCENARIOS.get(setting):
        return Plan(scenario.thresholds, scenario.years), 1.0
    return Plan(), STEP_YEARS


def draw(setting, seed, count=None):
    """Give a cohort, and the area and the paper's sum had all its men followed each regime."""
    plan, step = plan_of(setting)
    if scenario := SCENARIOS.get(setting):
        men = ScenarioMen(scenario, count or 2000, seed)
        cohort, starts = men.cohort(), map(men.start, scenario.compared)
    else:
        cohort, men = simulate(count or 2400, seed)
        starts = (men.first_rise_above(t) + np.mean(ADT_DELAY_YEARS) for t in plan.thresholds)
    years = np.array([men.recurrence_years(start) for start in starts])
    edges = np.linspace(0, plan.horizon_years, round(plan.horizon_years / step) + 1)
    free = (years[:, :, None] > edges).mean(axis=1)
    area = np.minimum(years, plan.horizon_years).mean(axis=1)
    return cohort, area, papers_sum(1 - free[:, 1:] / free[:, :-1], edges)


def truth(setting, batches=20):
    """Give the true area and the true sum, from batches of 20,000 men."""
    return np.mean([draw(setting, 10**6 + seed, 20_000)[1:] for seed in range(batches)], axis=0)


def run(setting, seed, estimator, trees=1000):
    """Give estimates, their standard errors, and the same cohort's fully adherent values."""
    (plan, step), (cohort, area, total) = plan_of(setting), draw(setting, seed)
    plan, times = replace(plan, estimator=estimator, trees=trees), np.array([plan.horizon_years])
    study, results = prepare(visits_of(cohort), plan, plan.horizon_years), {}
    if estimator == "augmented":
        scores = Augmented(study, cohort.tests, times).scores()
        curves = scores.curves(scores.at_risk)
    else:
        curves = nelson_aalen(study, times, weighted=estimator != "none", step=step).curves
    results[estimator] = times - curves.years_lost[:-1, 0], curves.error()[:-1, 0], area
    if estimator == "forest":
        fit = nelson_aalen(study, times, step=step, stabilise_by_stage=True)
        estimate = papers_sum(fit.increments, fit.edges)[:-1]
        results[AS_PRINTED] = estimate, fit.curves.error()[:-1, 0], total
    return results


def measures(runs, true):
    """Give the mean absolute bias, root mean square error and coverage of runs of one estimator.

    Bias is taken against each cohort's own fully adherent value, which has the truth as its mean.
    """
    estimate, error, own = np.swapaxes(runs, 0, 1)
    return np.array(
        [
            np.abs((estimate - own).mean(axis=0)).mean(),
            np.sqrt(((estimate - true) ** 2).mean()),
            (np.abs(estimate - true) <= 1.96 * error).mean(),
        ]
    )


def _summary(name, runs, true):
    without = [measures(np.delete(runs, i, axis=0), true) for i in range(len(runs))]
    errors = np.std(without, axis=0) * np.sqrt(len(runs) - 1)
    cells = [f"{m:.3f} ± {e:.3f}" for m, e in zip(measures(runs, true), errors, strict=True)]
    return [name, str(len(runs)), *cells]


def _column(values):
    best = np.bincount(values.argmax(axis=1), minlength=values.shape[1]) / len(values)
    cells = zip(values.mean(axis=0), values.std(axis=0, ddof=1), best, strict=True)
    return [f"{mean:.2f} ({sd:.2f}) {share:4.0%}" for mean, sd, share in cells]


def report(setting, runs, area, total):
    """Print mean (SD) and how often each threshold came out best, and then the summary."""
    columns = {
        "ng/mL": [f"{threshold:.3g}" for threshold in plan_of(setting)[0].thresholds],
        "truth": [f"{value:.3f}" for value in area],
        "fully adherent": _column(runs["augmented"][:, 2]),
        **{name: _column(values[:, 0]) for name, values in runs.items() if name != AS_PRINTED},
    }
    print(f"{setting} (simulated)")
    print_table(list(columns), zip(*columns.values(), strict=True))
    rows = [_summary(k, v, total if k == AS_PRINTED else area) for k, v in runs.items()]
    rows.append(_summary("augmented, same cohorts", runs["augmented"][: len(runs["forest"])], area))
    print_table(["± Monte Carlo error", "cohorts", "mean |bias|", "RMSE", "coverage"], rows)


def main():
    """Run the study."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("settings", nargs="*", default=[*SCENARIOS, "reference"])
    parser.add_argument("--cohorts", type=int, default=200)
    parser.add_argument("--forest-cohorts", type=int, default=20)
    parser.add_argument("--trees", type=int, default=1000)
    parser.add_argument("--cache", help="A folder that keeps the truth and the forests' results.")
    with studies.study(parser) as options:
        _compare(options)


def _compare(options):
    cached = Memory(options.cache, verbose=0).cache
    for setting in options.settings:
        runs = {}
        for estimator in ("none", "logistic", "forest", "augmented"):
            count = options.cohorts if estimator == "augmented" else options.forest_cohorts
            once = cached(run) if estimator == "forest" else run
            job = partial(once, setting, estimator=estimator, trees=options.trees)
            for results in run_each(job, range(FIRST_SEED, FIRST_SEED + count)):
                for name, result in results.items():
                    runs.setdefault(name, []).append(result)
        report(setting, {k: np.array(v) for k, v in runs.items()}, *cached(truth)(setting))


if __name__ == "__main__":
    main()
