"""Arguments and options that mean the same in every command."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from app.prediction.horizon import LONGEST_HORIZON, SHORTEST_HORIZON

LATEST_LANDMARK = 60


def _name(text: str | None) -> str | None:
    if text is not None and not 1 <= len(text) <= 120:
        raise typer.BadParameter("It must have 1 to 120 characters.")
    return text


def _join_cluster(context: typer.Context, address: str | None) -> None:
    if address is not None:
        from models.parallel import running_on

        context.with_resource(running_on(address))


def name_option(help: str) -> Any:
    """Give an option for a name that goes in a model file."""
    return typer.Option(callback=_name, help=help)


def horizon_option(help: str, shortest: float = SHORTEST_HORIZON) -> Any:
    """Give the option for how many years ahead to look."""
    return typer.Option(min=shortest, max=LONGEST_HORIZON, help=help, metavar="YEARS")


CohortPath = Annotated[
    Path,
    typer.Argument(
        metavar="COHORT", help="A folder with patients.csv and psa.csv, or an .xlsx workbook."
    ),
]
ModelPath = Annotated[
    Path | None, typer.Option("--model", help="A model file. Default: the reference model.")
]
ModelOut = Annotated[Path, typer.Option("--out", help="The model file to write.")]
ModelName = Annotated[str, name_option("Shown with every result.")]
Attach = Annotated[
    Path | None, typer.Option(metavar="MODEL", help="Add the results to this model file.")
]
ReportPath = Annotated[
    Path | None,
    typer.Option(
        "--report", help="The HTML report. Default: COMMAND-report.html, or none with --json."
    ),
]
_DataKind = Literal["simulated", "clinical"]
_REAL = "Say clinical only for real patients."
TrainingData = Annotated[_DataKind, typer.Option("--training-data", "--data", help=_REAL)]
ValidationData = Annotated[_DataKind, typer.Option("--data", "--training-data", help=_REAL)]
DropIncomplete = Annotated[
    bool, typer.Option("--drop-incomplete", help="Leave out patients with a missing value.")
]
Scheduler = Annotated[
    str | None,
    typer.Option(
        metavar="ADDRESS",
        callback=_join_cluster,
        help="Send the work, and the patient data, to this Dask cluster. Default: this machine.",
    ),
]
"""Declaring it is enough: the command's jobs then go to the cluster."""
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Seed = Annotated[int, typer.Option(min=0, max=2**31, help="The same seed gives the same result.")]
Force = Annotated[bool, typer.Option("--force", help="Overwrite what is there.")]
PopulationChoice = Annotated[
    Literal["radiotherapy_alone", "radiotherapy_with_adt"] | None,
    typer.Option(help="The men to use, when initial_adt shows a mixed cohort."),
]
DateOrderChoice = Annotated[
    Literal["dmy", "mdy"] | None,
    typer.Option(help="How to read 03/04/2021, when no other date in the file settles it."),
]
