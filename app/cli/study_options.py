"""Arguments and options of the commands that read any study's table."""

from pathlib import Path
from typing import Annotated

import typer

TablePath = Annotated[Path, typer.Argument(metavar="TABLE", help="A CSV file or .xlsx workbook.")]
Sheet = Annotated[str | None, typer.Option(help="The workbook's sheet, if several could be meant.")]
Categorical = Annotated[
    str, typer.Option(metavar="A,B", help="Covariates whose numbers are only codes for levels.")
]
