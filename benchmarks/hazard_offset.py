"""The validation report's hazard ratio on simulated cohorts: with a right model, and faults."""

import argparse
from dataclasses import replace
from functools import partial

import numpy as np

from app.prediction.cohort import Scorer
from app.prediction.served import ServedModel
from app.reading.model import read_model
from app.validation.run import predictions
from benchmarks.studies import study
from models.joint.predict.population import Population
from models.parallel import run_each
from models.simulation.observe import simulate
from models.simulation.reference import reference_truth
from models.validation.landmark import _departures
from models.validation.outcomes import FollowUp
from models.validation.scoring import Resampler


def one_cohort(model: ServedModel, seed: int) -> dict[str, float]:
    """Score 2,400 men under usual care from year 3, then again with part of the hazard halved."""
    cohort = simulate(2400, seed)[0]
    followed, found = FollowUp(cohort, "weight"), predictions(Scorer(model, 3, 0), cohort, 3)
    hazard = np.diff(-np.log1p(-np.minimum(found.risk_by_time, 1 - 1e-9)), prepend=0)

    def curves(halved) -> dict:
        risk = -np.expm1(-(hazard / (1 + halved)).cumsum(axis=1))
        groups = _departures(replace(found, risk_by_time=risk), followed, Resampler(200, 0))
        return {group.name: group.log_ratio for group in groups}

    right = curves(0)
    late = curves(np.arange(6) >= 4)["All men"][4:]
    grade = curves(cohort.patients.gleason[found.men, None] == 7)["grade = Gleason 7"]
    return {
        "miss 0": np.mean([not p.lower <= 0 <= p.upper for c in right.values() for p in c]),
        **{f"log ratio at {p.time:g}": p.estimate for p in right["All men"]},
        "last year halved: estimate": np.mean([p.estimate for p in late]),
        "last year halved: found": any(p.lower > 0 for p in late),
        "Gleason 7 halved: estimate": np.mean([p.estimate for p in grade]),
        "Gleason 7 halved: found": sum(p.lower > 0 for p in grade) >= 2,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=int, default=20)
    parser.add_argument("--bundled", action="store_true", help="In place of the true parameters.")
    model, truth = ServedModel(read_model()), reference_truth()
    with study(parser) as args:
        if not args.bundled:
            draws = truth.parameters.take(np.zeros(500, int))
            model.population = Population.of(truth.specification, draws)
        # The bundled model was fitted to the cohort of seed 0.
        cohorts = run_each(partial(one_cohort, model), range(1, args.cohorts + 1))
    for name in cohorts[0]:
        values = [figures[name] for figures in cohorts]
        print(f"{name}: {np.mean(values):.3f} ± {np.std(values) / len(values) ** 0.5:.3f}")
