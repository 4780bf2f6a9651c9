"""The reference model on fresh simulated cohorts: as it assumes them, and as it does not."""

import argparse
import tempfile
import time

import numpy as np

from app.prediction.cohort import Scorer
from app.prediction.served import ServedModel
from app.reading.model import read_model
from app.validation.run import Plan, predictions, validate
from app.validation.tables import shown
from benchmarks.studies import study
from models.joint.predict.population import Population
from models.simulation.departures import with_bounce, with_takeoff
from models.simulation.men import draw_men
from models.simulation.observe import observe, usual_care
from models.simulation.reference import reference_truth
from models.validation import metrics
from models.validation.outcomes import FollowUp
from tests.support.running import psacast

SCENARIOS = {"as assumed": lambda men, _: men, "late take-off": with_takeoff, "bounce": with_bounce}


def true_parameter_auc(cohort, landmark: float) -> float:
    """Give the AUC of predictions made with the simulator's own parameters."""
    truth, oracle = reference_truth(), ServedModel(read_model())
    oracle.population = Population.of(
        truth.specification, truth.parameters.take(np.zeros(500, int))
    )
    found = predictions(Scorer(oracle, 3, 0), cohort, landmark)
    ok = found.status == "ok"
    outcomes = FollowUp(cohort, "weight").outcomes(found.men[ok], landmark, 3)
    return metrics.auc(
        metrics.ranks(found.risk[ok]), outcomes.case, outcomes.weights(np.ones(ok.sum()))
    )


def accuracy(patients: int) -> None:
    """Print the scores in each scenario, at years 2 and 5."""
    model = ServedModel(read_model())
    print("| Simulated men | Year | AUC | Observed / expected | PSA band | Withheld | Their risk |")
    print("| --- " * 7 + "|")
    for name, change in SCENARIOS.items():
        rng = np.random.default_rng(77)
        men = change(draw_men(patients, reference_truth(), rng), rng)
        cohort = observe(men, usual_care(men, rng))
        for found in validate(model, cohort, None, Plan(landmarks=(2, 5))).landmarks:
            scores, year = found.models["joint"], found.landmark_years
            withheld = next(g for g in found.without_risk if g.name == "psa_rising_beyond_model")
            best = (
                f"; true parameters {true_parameter_auc(cohort, year):.3f}"
                if name == "as assumed"
                else ""
            )
            print(
                f"| {name} | {year:g} | {scores.auc.estimate:.3f}{best} "
                f"| {shown(scores.observed_expected, '.2f')} "
                f"| {found.psa_band_coverage.estimate:.1%} "
                f"| {withheld.patients / found.at_risk:.1%} | {shown(withheld.observed, '.0%')} |",
                flush=True,
            )


def speed(patients: int) -> None:
    """Time the whole command, with rivals and a report, at three landmarks."""
    with tempfile.TemporaryDirectory() as folder:
        psacast("simulate", f"{folder}/test", "--patients", patients, "--seed", 78)
        psacast("simulate", f"{folder}/train")
        started = time.perf_counter()
        options = (
            "--train",
            f"{folder}/train",
            "--landmark",
            "2,3,5",
            "--report",
            f"{folder}/r.html",
        )
        psacast("validate", f"{folder}/test", *options)
        print(f"{patients} men at 3 landmarks: {time.perf_counter() - started:.0f} s")


def main() -> None:
    """Run one of the two measurements."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["accuracy", "speed"])
    parser.add_argument("--patients", type=int, default=10_000)
    with study(parser) as args:
        {"accuracy": accuracy, "speed": speed}[args.what](args.patients)


if __name__ == "__main__":
    main()
