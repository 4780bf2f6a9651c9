"""`psacast simulate`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

from app.cli.cohort_account import print_figures
from app.cli.files import check_outputs, write_whole
from app.cli.options import AsJson, Force, Seed
from app.cli.output import print_json


def simulate(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write the cohort.")],
    patients: Annotated[int, typer.Option(min=1, max=500_000, help="How many men.")] = 2400,
    scenario: Annotated[
        Literal["reference", "takeoff", "bounce", "initial-adt"],
        typer.Option(
            help="All but the reference are invented: late take-offs in 10% of men, harmless "
            "bounces in 25%, or hormones with radiotherapy in all."
        ),
    ] = "reference",
    dose_effect: Annotated[
        float | None,
        typer.Option(
            min=-5, max=5, help="Give the men doses, with this log hazard ratio for each 10 Gy."
        ),
    ] = None,
    truth: Annotated[
        bool, typer.Option("--truth", help="Also write truth.csv: what each man would have done.")
    ] = False,
    seed: Seed = 0,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Write a simulated cohort, drawn from published estimates or an invented scenario."""
    from app.cli import cohort_files
    from models.cohort.summary import summarise
    from models.simulation.departures import simulate_scenario
    from models.simulation.reference import reference_truth

    check_outputs(folder / "patients.csv", folder / "psa.csv", folder / "truth.csv", force=force)
    cohort, men = simulate_scenario(scenario, patients, seed, reference_truth(dose_effect))
    files = {"psa.csv": cohort_files.psa(cohort), "patients.csv": cohort_files.patients(cohort)}
    if truth:
        files["truth.csv"] = cohort_files.truth(men)
    # An interrupted run must not leave one cohort's patients beside another's tests or truth.
    for name in ("patients.csv", "truth.csv"):
        (folder / name).unlink(missing_ok=True)
    for name, content in files.items():
        write_whole(folder / name, content)

    summary = asdict(summarise(cohort))
    invented = scenario != "reference"
    if as_json:
        print_json(
            {"folder": str(folder), "scenario": scenario, "invented": invented, "summary": summary}
        )
    else:
        print(f"Wrote a simulated cohort to {folder}")
        if invented:
            print(f"The {scenario} scenario is invented: no published estimates stand behind it.")
        print_figures(summary)
