"""Arguments and options of the commands that read any study's table."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.output import check_destination
from models.errors import InputError

TablePath = Annotated[Path, typer.Argument(metavar="TABLE", help="A CSV file or .xlsx workbook.")]
Sheet = Annotated[str | None, typer.Option(help="The workbook's sheet, if several could be meant.")]
Categorical = Annotated[
    str, typer.Option(metavar="A,B", help="Covariates whose numbers are only codes for levels.")
]
DropIncomplete = Annotated[
    bool, typer.Option("--drop-incomplete", help="Leave out patients with a missing value.")
]
ReportPath = Annotated[
    Path | None, typer.Option("--report", metavar="FILE", help="Write an HTML report.")
]
SIMULATED = "Simulated data: these results are not from real patients."


def listed(text: str) -> list[str]:
    """Split an option's value at its commas."""
    return [part.strip() for part in text.split(",") if part.strip()]


def check_outputs(table: Path, *outputs: Path | None, overwrite: bool) -> None:
    """Refuse outputs that cannot be written, or that would replace the table or one another."""
    taken = {table.resolve()}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise InputError(f"{path} is named twice; give each output a file of its own.")
        taken.add(path.resolve())
        check_destination(path, overwrite=overwrite)
