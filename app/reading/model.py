"""A model file on disk."""

from pathlib import Path

from app.reading.files import read_bytes
from app.resources import REFERENCE_MODEL
from models.errors import ModelFileError
from models.joint import file
from models.joint.model import JointModel


def read_model(path: Path | None = None) -> JointModel:
    """Read a model file, or the bundled reference model if none is named."""
    path = path or REFERENCE_MODEL
    try:
        return file.from_bytes(read_bytes(path, file.MAX_BYTES))
    except ModelFileError as error:
        raise ModelFileError(f"{path}: {error}") from error
