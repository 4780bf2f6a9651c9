"""Model files that differ from the reference model, in good ways and bad."""

import json
from functools import cache

import numpy as np
import safetensors.numpy

from app.reading.model import read_model
from models.cohort.covariates import CODING
from models.joint import file

_reference = cache(read_model)


def altered(header=None, **changes):
    """Write the reference model with header fields replaced and functions applied to its arrays."""
    model = _reference()
    arrays = model.draws.arrays()
    arrays |= {name: np.ascontiguousarray(change(arrays[name])) for name, change in changes.items()}
    fields = model.header.model_dump(mode="json")
    for name, value in (header or {}).items():
        fields[name] = fields[name] | value if isinstance(value, dict) else value
    return safetensors.numpy.save(arrays, metadata={"psacast": json.dumps(fields)})


def refit(shift=0.3, **header):
    """A sound model whose hazard is higher by a factor of exp(shift)."""
    return altered({"name": f"Refit {shift:g}", **header}, log_baseline_hazard=lambda x: x + shift)


def with_dose():
    """A sound model that needs the dose, and has no regime results."""

    def one_more_covariate(array):
        return np.concatenate([array, np.zeros_like(array[..., :1])], axis=-1)

    header = {
        "name": "Refit with dose",
        "specification": {"covariates": list(CODING)},
        "covariate_coding": CODING,
        "training": {"eqd2_gy": {"low": 64, "high": 80}},
    }
    return altered(
        header,
        effects_mean=one_more_covariate,
        hazard_covariates=one_more_covariate,
        log_baseline_hazard=lambda x: x + 0.2,
    )


def id_of(content):
    return file.from_bytes(content).id
