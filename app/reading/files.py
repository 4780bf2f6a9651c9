"""From a file or a request's body to bytes, text or JSON."""

import unicodedata
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from app.reading.problems import BadFileError

MAX_BYTES = 500_000_000


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    """Read a file that is within a size limit."""
    try:
        with path.open("rb") as file:
            too_large = path.stat().st_size > limit
            content = b"" if too_large else file.read(limit + 1)
    except OSError as error:
        raise BadFileError.of(path, f"cannot be read ({error.strerror})") from error
    if too_large or len(content) > limit:
        raise BadFileError.of(path, f"is larger than the limit of {limit:,} bytes")
    return content


def decode(content: bytes, name: str) -> str:
    """Turn a file's bytes into text."""
    try:
        return unicodedata.normalize("NFC", content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise BadFileError.of(name, "is not UTF-8 text; save it with the UTF-8 encoding") from error


def strict_json(content: bytes) -> Any:
    """Parse JSON, or raise `ValueError`.

    This refuses what the standard parser lets in: NaN, lone surrogates and bottomless nesting.
    """
    return from_json(content.removeprefix(b"\xef\xbb\xbf"), allow_inf_nan=False)
