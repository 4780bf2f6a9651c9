"""The spline and take-off trajectories beside the parametric one, on simulated cohorts.

Each model is fitted to one cohort and judged on new men, against what would have happened to them
without salvage ADT. Fits are kept in --folder, and reused.
"""

import argparse
import time
from pathlib import Path

import numpy as np

from models.joint import file
from models.joint.fit.fitting import fit
from models.joint.fit.options import FitOptions
from models.joint.predict import forecast
from models.joint.predict.guard import Pattern, pattern
from models.joint.predict.population import Population
from models.joint.predict.sampler import sample
from models.simulation.departures import simulate_scenario
from models.validation import metrics

TRAINING_MEN = 2400
HORIZON = 3.0
LANDMARKS = (1, 2, 3, 5)


def fitted(folder: Path, scenario: str, trajectory: str) -> Population:
    """Give a model of a scenario, fitting it unless it is in the folder."""
    path = folder / f"{scenario}-{trajectory}.safetensors"
    if not path.exists():
        cohort, _ = simulate_scenario(scenario, TRAINING_MEN, seed=1)
        started = time.process_time()
        model = fit(cohort, FitOptions(trajectory=trajectory))
        print(f"{path.stem}: {time.process_time() - started:.0f} CPU s; {model.header.diagnostics}")
        folder.mkdir(parents=True, exist_ok=True)
        path.write_bytes(file.to_bytes(model))
    model = file.from_bytes(path.read_bytes())
    return Population.of(model.header.specification, model.draws)


def predict(population, men) -> tuple[np.ndarray, np.ndarray]:
    """Give each man's risk, and whether the guard would withhold it."""
    risks, withheld = [], []
    for man in men:
        posterior = sample(population, man)
        hazard = forecast.cumulative_hazard(posterior, np.array([HORIZON]))
        risks.append(forecast.risk(hazard).centre[0])
        withheld.append(pattern(posterior) is Pattern.BEYOND)
    return np.array(risks), np.array(withheld)


def true_risk(men, who, years) -> np.ndarray:
    """Give the chance of recurring within the horizon from the simulator's own hazard."""
    grid = np.linspace(0, 20, men.cumulative_hazard.shape[1])
    spans = zip(who, np.broadcast_to(years, len(who)), strict=True)
    ends = [np.interp([t, t + HORIZON], grid, men.cumulative_hazard[i]) for i, t in spans]
    return -np.expm1(-np.diff(ends)[:, 0])


def landmarks(folder: Path, scenario: str, trajectories: list[str], count: int) -> None:
    """Print discrimination and calibration. A man is a case in proportion to his true risk."""
    cohort, men = simulate_scenario(scenario, count, seed=2)
    print(f"\n| Simulated: {scenario} | Year | AUC | Brier | O/E | Calibration error | Withheld |")
    for year in LANDMARKS:
        who = np.flatnonzero(cohort.at_risk(year))
        truth = true_risk(men, who, year)
        case, weight = np.repeat([True, False], len(who)), np.append(truth, 1 - truth) / len(who)
        for trajectory in trajectories:
            population = fitted(folder, scenario, trajectory)
            risk, withheld = predict(population, (cohort.man(i, year) for i in who))
            auc = metrics.auc(metrics.ranks(np.tile(risk, 2)), case, weight)
            brier = metrics.brier(np.tile(risk, 2), case, weight)
            tenths = np.array_split((truth - risk)[risk.argsort()], 10)
            error = np.mean([abs(tenth.mean()) for tenth in tenths])
            print(
                f"| {trajectory} | {year} | {auc:.3f} | {brier:.4f} | "
                f"{truth.sum() / risk.sum():.2f} | {error:.4f} | {withheld.mean():.1%} |",
                flush=True,
            )


def rescued(folder: Path, count: int) -> None:
    """Follow every history, cut at each test, that the parametric model withholds."""
    cohort, men = simulate_scenario("takeoff", count, seed=2)
    tests = cohort.tests
    # The guard withholds nothing unless the latest PSA is measured.
    open_to_it = ~tests.below_limit & (tests.years < cohort.patients.followup[tests.man])
    who, years = tests.man[open_to_it], tests.years[open_to_it]
    histories = map(cohort.man, who, years)
    _, withheld = predict(fitted(folder, "takeoff", "parametric"), histories)
    who, years = who[withheld], years[withheld]
    risk, still = predict(fitted(folder, "takeoff", "takeoff"), map(cohort.man, who, years))
    truth = true_risk(men, who, years)
    recurred = men.recurrence_years(np.full(count, np.inf))[who] <= years + HORIZON
    _, without = simulate_scenario("reference", count, seed=2)
    cell = (years / 20 * (men.cumulative_hazard.shape[1] - 1)).astype(int)
    took_off = (men.cumulative_hazard - without.cumulative_hazard)[who, cell] > 1e-9
    print(f"\nThe parametric model withheld {len(who)} of {len(withheld)} simulated histories.")
    print("| Of those | Histories | Given a risk | O/E | O/E by true risks | Withheld, under 10% |")
    for name, among in {"all": took_off | True, "taken off": took_off, "not": ~took_off}.items():
        given = among & ~still
        expected = risk[given].sum()
        print(
            f"| {name} | {among.sum()} | {given.sum() / among.sum():.0%} | "
            f"{recurred[given].sum() / expected:.2f} | {truth[given].sum() / expected:.2f} | "
            f"{(among & still & (risk < 0.1)).sum()} |"
        )


def main() -> None:
    """Run one comparison."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenario", choices=["reference", "initial-adt", "takeoff"])
    parser.add_argument("--folder", type=Path, default=Path("build/trajectories"))
    parser.add_argument("--men", type=int, default=1200, help="New men to judge on.")
    args = parser.parse_args()
    if args.scenario == "takeoff":
        rescued(args.folder, args.men)
    else:
        others = ["takeoff"] if args.scenario == "reference" else []
        landmarks(args.folder, args.scenario, ["parametric", "spline", *others], args.men)


if __name__ == "__main__":
    main()
