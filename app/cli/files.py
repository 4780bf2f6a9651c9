"""The files that commands write, and the one rule for overwriting them."""

import csv
import io
import uuid
from collections.abc import Iterable, Sequence
from pathlib import Path

from app.cli.output import say
from models.errors import InputError

_OTHER_KINDS = (".xlsx", ".xls", ".pdf", ".docx")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def report_path(given: Path | None, command: str, as_json: bool) -> Path | None:
    """Say where a command's report goes. A program that asks for JSON gets none unless named."""
    return given or (None if as_json else Path(f"{command}-report.html"))


def check_outputs(
    *others: Path,
    report: Path | None = None,
    table: Path | None = None,
    inputs: Sequence[Path | None] = (),
    force: bool,
) -> None:
    """Refuse, before any long work, output files that could not or should not be written.

    A report may replace an .html file, and a table of results a .csv file. Anything else that
    exists needs `force`, and an input is never replaced.
    """
    read = [f for path in inputs if path for f in (path, path / "patients.csv", path / "psa.csv")]
    taken = set()
    for path, replaces in ((report, ".html"), (table, ".csv"), *((path, None) for path in others)):
        if path is None:
            continue
        if path.is_dir():
            raise InputError(f"{path} is a folder; name a file.")
        if replaces and path.suffix.lower() in _OTHER_KINDS:
            raise InputError(f"{path} would not hold what its name says; name a {replaces} file.")
        if path.resolve() in taken:
            raise InputError(f"{path} is named twice; give each output a file of its own.")
        taken.add(path.resolve())
        if path.exists() and any(file.exists() and path.samefile(file) for file in read):
            raise InputError(f"{path} is one of the input files; name another.")
        if path.exists() and not force and path.suffix.lower() != replaces:
            raise InputError(f"{path} already exists; give --force to overwrite it.")
        _write_beside(path, b"").unlink()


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


def write_whole(path: Path, content: bytes) -> None:
    """Write a file so that it appears whole or not at all."""
    _write_beside(path, content).replace(path)


def write_and_say(path: Path, content: bytes) -> None:
    """Write a file that comes beside a command's printed result, and say so."""
    write_whole(path, content)
    say(f"Wrote {path}")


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
