"""A fitted joint model: its header, its draws and any regime results."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.errors import ModelFileError
from models.joint.draws import Draws, shapes
from models.joint.header import Header
from models.regimes.results import RegimeResults

FEWEST_DRAWS = 200
MOST_DRAWS = 4000
_DETERMINES_ANSWERS = {"training_data", "population", "specification", "training", "mortality"}


@dataclass(frozen=True, eq=False)
class JointModel:
    """What a model file holds. Building one with unusable draws raises `ModelFileError`."""

    header: Header
    draws: Draws
    regimes: RegimeResults | None = None

    def __post_init__(self) -> None:
        count = self.draws.error_scale.size
        if not FEWEST_DRAWS <= count <= MOST_DRAWS:
            raise ModelFileError(
                f"The model has {count} draws; it needs {FEWEST_DRAWS} to {MOST_DRAWS}."
            )
        expected = shapes(self.header.specification, count)
        for name, array in self.draws.arrays().items():
            if array.shape != expected[name]:
                raise ModelFileError(
                    f"The draws of {name} have the shape {array.shape}, not {expected[name]}."
                )
            if not np.isfinite(array).all():
                raise ModelFileError(f"Some draws of {name} are not finite.")
        if (self.draws.error_scale <= 0).any():
            raise ModelFileError("Some draws of error_scale are not positive.")
        covariance = self.draws.effects_covariance
        if not np.allclose(covariance, covariance.mT) or np.linalg.eigvalsh(covariance).min() <= 0:
            raise ModelFileError("Some draws of effects_covariance are not positive definite.")

    @cached_property
    def id(self) -> str:
        """Name the model by a hash of what determines its answers."""
        facts = self.header.model_dump_json(include=_DETERMINES_ANSWERS, exclude_none=True)
        digest = hashlib.sha256(facts.encode())
        for array in self.draws.arrays().values():
            digest.update(array.astype("<f8").tobytes())
        if self.regimes:
            digest.update(self.regimes.model_dump_json().encode())
        return digest.hexdigest()[:16]
