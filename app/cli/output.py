"""What commands print and write. Results go to standard output, and progress to standard error."""

import csv
import io
import json
import sys
import uuid
from collections.abc import Iterable, Sequence
from pathlib import Path

from models.errors import InputError

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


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


def csv_bytes(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """Write rows as CSV. Text that a spreadsheet would run as a formula is marked as text."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(
        [f"'{c}" if isinstance(c, str) and c.startswith(_FORMULA_STARTS) else c for c in row]
        for row in rows
    )
    return text.getvalue().encode()


def check_destination(path: Path, *, overwrite: bool, inputs: Sequence[Path | None] = ()) -> None:
    """Refuse, before any long work, an output file that could not or should not be written."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file.")
    files = [
        file
        for given in inputs
        if given
        for file in (given, given / "patients.csv", given / "psa.csv")
    ]
    if path.exists() and any(file.exists() and path.samefile(file) for file in files):
        raise InputError(f"{path} is one of the input files; name another.")
    if path.exists() and not overwrite:
        raise InputError(f"{path} already exists; give --force to overwrite it.")
    _write_beside(path, b"").unlink()


def write_whole(path: Path, content: bytes) -> None:
    """Write a file so that it appears whole or not at all."""
    _write_beside(path, content).replace(path)


def _write_beside(path: Path, content: bytes) -> Path:
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(content)
    except OSError as error:
        if draft.exists():
            draft.unlink()
        raise InputError(f"{path} cannot be written ({error.strerror}).") from error
    return draft
