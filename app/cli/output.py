"""What commands print. Results go to standard output, and progress to standard error."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from app.prediction.notices import Caution


def say(message: str) -> None:
    """Report progress."""
    print(message, file=sys.stderr, flush=True)


def print_json(document: object) -> None:
    """Print a command's one JSON document."""
    print(json.dumps(document, indent=2, allow_nan=False))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print a table whose first column is names and whose others are figures."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    columns = (
        Column(h, justify="right" if i else "left", overflow="fold") for i, h in enumerate(headers)
    )
    table = Table(*columns, box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*row)
    Console(markup=False, emoji=False, width=None if sys.stdout.isatty() else 120).print(table)


def print_if_simulated(simulated: bool) -> None:
    """Head a result from simulated data with that fact."""
    if simulated:
        print("Simulated data: these results are not from real patients.")


def print_notes(notes: Iterable[str]) -> None:
    """Print what should be known when reading a result."""
    for note in notes:
        print(f"Note: {note}")


def print_warnings(warnings: Iterable["Caution"]) -> None:
    """Print warnings, each after its severity."""
    for warning in warnings:
        print(f"{warning.severity.capitalize()}: {warning.message}")
