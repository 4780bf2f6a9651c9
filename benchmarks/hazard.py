"""Coverage on simulated two-peak trials or, with --gbsg2, held-out likelihood beside splines."""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.linear_model import PoissonRegressor

from app.reading.study import Study
from app.reading.trial import TrialColumns, read_trial
from benchmarks.studies import study
from models.parallel import run_each
from models.peann import ensemble
from models.peann.analysis import Recipe, analyse
from models.peann.cells import Cells, split_follow_up
from models.simulation import two_peaks
from models.weights.bases import cubic


def coverage(patients: int, units: int, seed: int) -> list[float]:
    """Give coverage of the hazard and of the log ratio, then coverage and estimate by nodes."""
    trial = two_peaks.simulate_trial(patients, seed)
    shape = analyse(trial, Recipe(until=72, units=[units], decays=[0.1], starts=3, samples=200))
    control, treated = (two_peaks.relative_hazard(trial.covariates, arm).mean() for arm in (0, 1))
    hazard = control * two_peaks.baseline_hazard(np.array([p.time for p in shape.control_hazard]))
    by_nodes = [group.log_hazard_ratio for group in shape.panels[0].subgroups]

    def held(curve, truth):
        lower, upper = np.transpose([(p.lower, p.upper) for p in curve])
        return np.mean((lower <= truth) & (truth <= upper))

    return [
        held(shape.control_hazard, hazard),
        held(shape.log_hazard_ratio, np.log(treated / control)),
        *map(held, by_nodes, two_peaks.TREATMENT_BY_NODES),
        *(np.mean([p.estimate for p in curve]) for curve in by_nodes),
    ]


def gbsg2(path: Path) -> None:
    """Print the held-out negative log likelihood of each model, on the same folds and inputs."""
    names = ["age", "menostat", "tsize", "tgrade", "pnodes", "progrec", "estrec"]
    columns = TrialColumns("time", "cens", "horTh", names)
    trial, _ = read_trial(Study(path, columns.names()), columns, drop=False)
    edges = np.linspace(0, trial.usual_end(), 25)
    cells = Cells.of(trial.design(), *split_follow_up(trial.time, trial.event, edges))
    for s in ensemble.cross_validate(cells, [3], [0.02, 0.1, 0.4, 1.6, 6.4], starts=10, seed=0):
        print(f"{s.units} units, decay {s.decay}: {s.score * len(cells):.1f}", flush=True)
    patient, interval = np.nonzero(cells.exposure)
    events, exposure = cells.events[patient, interval], cells.exposure[patient, interval]
    fold, x = ensemble.deal_folds(cells, 0)[patient], trial.design()[patient]
    bent = np.column_stack([cubic(c, 0) if len(set(c)) > 2 else c for c in x.T])
    for name, covariates in (("linear", x), ("cubic", bent)):
        design, total = np.column_stack([cubic(1.0 * interval, 2), covariates]), 0.0
        for held_out in range(ensemble.FOLDS):
            new, model = (
                fold == held_out,
                PoissonRegressor(alpha=1e-9, solver="newton-cholesky", tol=1e-10),
            )
            model.fit(design[~new], (events / exposure)[~new], exposure[~new])
            rate = model.predict(design[new])
            total += exposure[new] @ rate - events[new] @ np.log(rate)
        print(f"Spline in time, {name} covariates: {total:.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gbsg2", type=Path, help="lifelines/datasets/gbsg2.csv")
    with study(parser) as args:
        if args.gbsg2:
            gbsg2(args.gbsg2)
        else:
            for size in ((247, 3), (2000, 6)):
                print(size, np.mean(run_each(partial(coverage, *size), range(40)), axis=0).round(3))
