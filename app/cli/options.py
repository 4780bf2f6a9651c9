"""Arguments and options that mean the same in every command."""

from pathlib import Path
from typing import Annotated, Literal

import typer

CohortPath = Annotated[
    Path,
    typer.Argument(
        metavar="COHORT", help="A folder with patients.csv and psa.csv, or an .xlsx workbook."
    ),
]
ModelPath = Annotated[
    Path | None, typer.Option("--model", help="A model file. Default: the reference model.")
]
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
