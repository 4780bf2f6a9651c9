"""The spline and take-off trajectories beside the parametric one, on simulated cohorts.

Each model is fitted to one cohort and judged on new men, against what would have happened to them
without salvage ADT. Fits are kept in --folder, and reused.
"""

import argparse
import time
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.studies import study
from models.joint import file
from models.joint.fit.fitting import fit
from models.joint.fit.options import FitOptions
from models.joint.predict import forecast
from models.joint.predict.guard import Pattern, pattern
from models.joint.predict.population import Population
from models.joint.predict.sampler import sample
from models.parallel import run_each
from models.simulation.departures import simulate_scenario
from models.simulation.reference import Truth
from models.validation import metrics
from tests.support.histories import drawn_from_the_model

TRAINING_MEN = 2400
HORIZON = 3.0
LANDMARKS = (1, 2, 3, 5)


def fitted(folder: Path, scenario: str, trajectory: str, seed: int = 1) -> Population:
    """Give a model of a scenario, fitting it unless it is in the folder."""
    path = folder / f"{scenario}-{trajectory}-{seed}.safetensors"
    if not path.exists():
        cohort, _ = simulate_scenario(scenario, TRAINING_MEN, seed)
        started = time.process_time()
        model = fit(cohort, FitOptions(trajectory=trajectory))
        print(f"{path.stem}: {time.process_time() - started:.0f} CPU s; {model.header.diagnostics}")
        folder.mkdir(parents=True, exist_ok=True)
        path.write_bytes(file.to_bytes(model))
    model = file.from_bytes(path.read_bytes())
    return Population.of(model.header.specification, model.draws)


def assessed(population, man) -> tuple[float, bool]:
    """Give a man's risk, and whether the guard would withhold it."""
    posterior = sample(population, man)
    hazard = forecast.hazard_within(posterior, HORIZON)
    return forecast.risk(hazard).centre[0], pattern(posterior) is Pattern.BEYOND


def predict(population, men) -> tuple[np.ndarray, np.ndarray]:
    """Give the risks of many men, and which would be withheld."""
    risks, withheld = zip(*run_each(partial(assessed, population), men), strict=True)
    return np.array(risks), np.array(withheld)


def true_risk(men, who, years) -> np.ndarray:
    """Give the chance of recurring within the horizon from the simulator's own hazard."""
    grid = np.linspace(0, 20, men.cumulative_hazard.shape[1])
    spans = zip(who, np.broadcast_to(years, len(who)), strict=True)
    ends = [np.interp([t, t + HORIZON], grid, men.cumulative_hazard[i]) for i, t in spans]
    return -np.expm1(-np.diff(ends)[:, 0])


def landmarks(populations: dict[str, Population], cohort, men) -> None:
    """Print discrimination and calibration. A man is a case in proportion to his true risk."""
    print("\n| Simulated men | Year | AUC | Brier | O/E | Calibration error | Withheld |")
    for year in LANDMARKS:
        who = np.flatnonzero(cohort.at_risk(year))
        truth = true_risk(men, who, year)
        case, weight = np.repeat([True, False], len(who)), np.append(truth, 1 - truth) / len(who)
        for trajectory, population in populations.items():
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


def rescued(parametric, takeoff, cohort, men, without_takeoffs) -> None:
    """Follow every history, cut at each test, that the parametric model withholds."""
    tests = cohort.tests
    # The guard withholds nothing unless the latest PSA is measured.
    open_to_it = ~tests.below_limit & (tests.years < cohort.patients.followup[tests.man])
    who, years = tests.man[open_to_it], tests.years[open_to_it]
    histories = map(cohort.man, who, years)
    _, withheld = predict(parametric, histories)
    who, years = who[withheld], years[withheld]
    risk, still = predict(takeoff, map(cohort.man, who, years))
    truth = true_risk(men, who, years)
    recurred = men.recurrence_years(np.full(len(cohort), np.inf))[who] <= years + HORIZON
    cell = (years / 20 * (men.cumulative_hazard.shape[1] - 1)).astype(int)
    took_off = (men.cumulative_hazard - without_takeoffs.cumulative_hazard)[who, cell] > 1e-9
    print(f"\nThe parametric model withheld {len(who)} of {len(withheld)} simulated histories.")
    print("| Of those | Histories | Given a risk | O/E | O/E by true risks | Withheld, under 10% |")
    for name, among in {"all": took_off | True, "taken off": took_off, "not": ~took_off}.items():
        given = among & ~still
        expected = risk[given].sum()
        print(
            f"| {name} | {among.sum()} | {given.sum() / among.sum():.1%} | "
            f"{recurred[given].sum() / expected:.2f} | {truth[given].sum() / expected:.2f} | "
            f"{(among & still & (risk < 0.1)).sum()} |"
        )


def false_alarms(spline: Population, count: int, seed: int) -> None:
    """Print how often the guard stops men who are drawn from the spline's posterior mean."""
    men = drawn_from_the_model(count, seed, Truth(spline.specification, spline.typical))
    share = predict(spline, men)[1].mean()
    print(f"Withheld at a random test: {share:.2%} of {len(men)} men drawn from the fitted spline.")


def main() -> None:
    """Run one comparison."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenario", choices=["reference", "initial-adt", "takeoff"])
    parser.add_argument("--folder", type=Path, default=Path("build/trajectories"))
    parser.add_argument("--men", type=int, default=4000, help="New men to judge on.")
    parser.add_argument("--seed", type=int, default=1, help="Of the cohort that is fitted.")
    parser.add_argument("--guard", action="store_true", help="Only the spline's false alarms.")
    with study(parser) as args:
        model = partial(fitted, args.folder, args.scenario, seed=args.seed)
        if args.guard:
            false_alarms(model("spline"), args.men, args.seed + 100)
            return
        cohort, men = simulate_scenario(args.scenario, args.men, args.seed + 100)
        if args.scenario == "takeoff":
            _, without = simulate_scenario("reference", args.men, args.seed + 100)
            rescued(model("parametric"), model("takeoff"), cohort, men, without)
        else:
            names = ["parametric", "spline", *["takeoff"] * (args.scenario == "reference")]
            landmarks({name: model(name) for name in names}, cohort, men)


if __name__ == "__main__":
    main()
