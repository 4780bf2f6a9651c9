"""An uploaded file as the text that pasting its contents would give."""

import io
import re
import zipfile
import zlib

from app.reading import workbooks
from app.reading.files import decode
from models.errors import InputError

MAX_BYTES = 1_000_000
_MAX_UNPACKED_BYTES = 5_000_000
_MAX_CELLS = 1_000_000
_CELL = re.compile(rb"""[<:](?:c|row)\s(?:[^<>:]{0,200}\s)?r\s*=\s*["']([A-Za-z]*)([0-9]+)""")
_NAME = "This file"
_NOT_TEXT = (b"%PDF", b"\xff\xd8\xff", b"\x89PNG", b"\xd0\xcf\x11\xe0")


def file_text(content: bytes) -> str:
    """Read a CSV, text or `.xlsx` file, or raise `InputError`."""
    if len(content) > MAX_BYTES:
        raise InputError("This file is larger than the limit of 1 MB. Give only the PSA results.")
    if content.startswith(_NOT_TEXT):
        raise InputError(
            "Only CSV, text and Excel (.xlsx) files can be read. Copy the results from this one "
            "and paste them, or type them."
        )
    if not content.startswith(b"PK\x03\x04"):
        return decode(content, _NAME)
    _check_size(content)
    rows = workbooks.workbook_rows(content, _NAME)
    return "\n".join("\t".join(" ".join(cell.split()) for cell in row) for row in rows)


def _check_size(content: bytes) -> None:
    """Refuse a workbook whose stray far-off cell would make its grid fill the memory."""
    too_large = InputError("This workbook is too large. Copy the PSA results into a new one.")
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(part.file_size for part in archive.infolist()) > _MAX_UNPACKED_BYTES:
                raise too_large
            cells = [
                cell for part in archive.infolist() for cell in _CELL.findall(archive.read(part))
            ]
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise InputError("This file cannot be read as an .xlsx workbook.") from error
    width = 26 ** max((len(column[:4]) for column, _ in cells), default=0)
    if width * max((int(row[:9]) for _, row in cells), default=0) > _MAX_CELLS:
        raise too_large
