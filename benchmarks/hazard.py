"""Coverage on simulated trials or, with --gbsg2, held-out likelihood beside splines."""

import argparse
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.linear_model import PoissonRegressor

from app.reading.study import Study
from app.reading.trial import TrialColumns, read_trial
from benchmarks.studies import study
from models.parallel import run_each
from models.peann import ensemble
from models.peann.analysis import DECAYS, UNITS, Recipe, analyse
from models.peann.cells import Cells, split_follow_up
from models.simulation import trials
from models.weights.bases import cubic


def one_trial(hazard: trials.Hazard, patients: int, seed: int, recipe: Recipe) -> tuple[dict, str]:
    """Give the share of each kind of interval that holds the truth, and the network chosen."""
    trial = trials.simulate_trial(patients, seed, hazard)
    shape, edges = analyse(trial, recipe), np.linspace(0, trials.MONTHS, 25)
    others = [covariate.values for covariate in trial.covariates]
    arms = [
        np.diff(trials.cumulative_hazard(hazard, [np.full(patients, arm), *others], edges)) / 3
        for arm in (0, 1)
    ]

    def held(curves, members) -> list[float]:
        control, treated = (arm[members].mean(axis=0) for arm in arms)
        found = (curves.control_hazard, curves.treated_hazard, curves.log_hazard_ratio)
        shares = [
            np.mean([p.lower <= true <= p.upper for p, true in zip(curve, truth, strict=False)])
            for curve, truth in zip(
                found, (control, treated, np.log(treated / control)), strict=True
            )
        ]
        return [np.mean(shares[:2]), shares[2]]

    marks = {name: mark for v in trial.covariates for name, mark in v.groups().items()}
    groups = [group for panel in shape.panels[:3] for group in panel.subgroups]
    overall, parts = held(shape, slice(None)), np.array([held(g, marks[g.name]) for g in groups])
    figures = {"hazards": overall[0], "log ratio": overall[1]}
    figures |= {"subgroup hazards": parts[:, 0].mean(), "subgroup log ratios": parts[:, 1].mean()}
    for group, (_, share) in zip(groups, parts, strict=True):
        figures[f"log ratio, {group.name}"] = share
    for group in groups[:3]:
        figures[f"estimate, {group.name}"] = np.mean([p.estimate for p in group.log_hazard_ratio])
    at = {p.time: p.estimate for p in shape.control_hazard}
    figures["dips between the peaks"] = at[28.5] < min(at[10.5], at[43.5])
    return figures, f"{shape.units} units at {shape.decay}"


def coverage(hazard: trials.Hazard, patients: int, count: int, starts: int, samples: int) -> None:
    """Print each figure's mean over trials, with its standard error."""
    recipe = Recipe(until=trials.MONTHS, starts=starts, samples=samples)
    results = run_each(partial(one_trial, hazard, patients, recipe=recipe), range(count))
    found, chosen = zip(*results, strict=True)
    print(hazard.__name__, patients, Counter(chosen).most_common())
    for name in found[0]:
        values = [figures[name] for figures in found]
        print(f"  {name}: {np.mean(values):.3f} ± {np.std(values) / count**0.5:.3f}", flush=True)


def gbsg2(path: Path) -> None:
    """Print the held-out negative log likelihood of each model, on the same folds and inputs."""
    names = ["age", "menostat", "tsize", "tgrade", "pnodes", "progrec", "estrec"]
    columns = TrialColumns("time", "cens", "horTh", names)
    trial, _ = read_trial(Study(path, columns.names()), columns, drop=False)
    edges = np.linspace(0, trial.usual_end(), 25)
    cells = Cells.of(trial.design(), *split_follow_up(trial.time, trial.event, edges))
    for s in ensemble.cross_validate(cells, UNITS, DECAYS, starts=10, seed=0):
        print(f"{s.units} units, decay {s.decay}: {s.score * len(cells):.1f}", flush=True)
    patient, interval = np.nonzero(cells.exposure)
    events, exposure = cells.events[patient, interval], cells.exposure[patient, interval]
    fold, x = ensemble.deal_folds(cells, 0)[patient], trial.design()[patient]
    bent = np.column_stack([cubic(c, 0) if len(set(c)) > 2 else c for c in x.T])
    crossed = np.column_stack([x, x[:, :1] * x[:, 1:]])
    for name, covariates in (("linear", x), ("cubic", bent), ("linear by treatment", crossed)):
        design, total = np.column_stack([cubic(1.0 * interval, 2), covariates]), 0.0
        for held_out in range(ensemble.FOLDS):
            new, model = (
                fold == held_out,
                PoissonRegressor(alpha=1e-9, solver="newton-cholesky", tol=1e-10),
            )
            model.fit(design[~new], (events / exposure)[~new], exposure[~new])
            rate = model.predict(design[new])
            total += exposure[new] @ rate - events[new] @ np.log(rate)
        print(f"Spline in time, covariates {name}: {total:.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gbsg2", type=Path, help="lifelines/datasets/gbsg2.csv")
    parser.add_argument("--trials", type=int, default=50)
    parser.add_argument("--starts", type=int, default=2)
    parser.add_argument("--bootstrap", type=int, default=200)
    with study(parser) as args:
        if args.gbsg2:
            gbsg2(args.gbsg2)
        else:
            for patients in (247, 2000):
                for truth in (trials.two_peaks, trials.fading):
                    coverage(truth, patients, args.trials, args.starts, args.bootstrap)
