"""The model file: one safetensors document, with the header as JSON in its metadata."""

import json
from dataclasses import fields
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray
from pydantic import ValidationError

from models.errors import ModelFileError
from models.joint.draws import Draws
from models.joint.header import FORMAT_VERSION, Header
from models.joint.model import JointModel
from models.regimes.results import RegimeResults

MAX_BYTES = 20_000_000
_METADATA_KEY = "psacast"
_REGIMES = "regimes"
"""An optional array of bytes, which are JSON."""


def to_bytes(model: JointModel) -> bytes:
    """Write a model. The same model always gives the same bytes."""
    arrays: dict[str, NDArray[Any]]
    arrays = {k: np.ascontiguousarray(v, np.float64) for k, v in model.draws.arrays().items()}
    if model.regimes:
        arrays[_REGIMES] = np.frombuffer(model.regimes.model_dump_json().encode(), np.uint8)
    return safetensors.numpy.save(arrays, metadata={_METADATA_KEY: model.header.model_dump_json()})


def from_bytes(content: bytes) -> JointModel:
    """Read a model, or raise `ModelFileError` with the reason."""
    if len(content) > MAX_BYTES:
        raise ModelFileError(f"The file is too large: a model is at most {MAX_BYTES:,} bytes.")
    try:
        arrays = safetensors.numpy.load(content)
    except (safetensors.SafetensorError, KeyError) as error:
        raise ModelFileError(f"This is not a model file, or it is cut short ({error}).") from error
    header = _header(content)
    regimes = _regimes(arrays.pop(_REGIMES).tobytes()) if _REGIMES in arrays else None
    expected = {field.name for field in fields(Draws)}
    if set(arrays) != expected:
        odd = ", ".join(sorted(expected.symmetric_difference(arrays)))
        raise ModelFileError(f"The model file has missing or unknown arrays: {odd}.")
    return JointModel(
        header, Draws(**{k: v.astype(np.float64) for k, v in arrays.items()}), regimes
    )


def _regimes(text: bytes) -> RegimeResults:
    try:
        return RegimeResults.model_validate_json(text)
    except ValidationError as error:
        raise _invalid("regime results are", error) from error


def _invalid(part: str, error: ValidationError) -> ModelFileError:
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"])) or "as a whole"
    return ModelFileError(f"The model's {part} not valid: {place}: {first['msg']}")


def _header(content: bytes) -> Header:
    # safetensors reads metadata only from a path. The layout is a length, then that much JSON.
    table = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
    text = (table.get("__metadata__") or {}).get(_METADATA_KEY)
    if text is None:
        raise ModelFileError("This is not a model file: it has no psacast header.")
    try:
        return Header.model_validate_json(text)
    except ValidationError as error:
        for problem in error.errors():
            if problem["loc"] == ("format_version",):
                raise ModelFileError(
                    f"The model file has format {problem['input']}, and this psacast reads "
                    f"format {FORMAT_VERSION}. If the file is newer, upgrade psacast."
                ) from error
        raise _invalid("header is", error) from error
