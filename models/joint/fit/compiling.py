"""Handing a PyMC model to nutpie, as one Numba function whose cache serves every cohort.

`nutpie.compile_pymc_model` compiles a wrapper anew for each run, which takes longer than the
sampling, and keeps every man's effects in every draw, which takes gigabytes.
"""

import threading
from collections.abc import Sequence
from typing import Any

import numba
import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from nutpie.compiled_pyfunc import from_pyfunc
from pymc.initial_point import make_initial_point_fn

from models.arrays import Floats


def for_nutpie(model: pm.Model, kept: Sequence[str], scattered: Sequence[str]) -> Any:
    """Compile a model, to keep only some variables and to start chains apart in others.

    Only one variable may have a shape that is unknown until there are data.
    """
    values = sorted(model.value_vars, key=lambda value: None in value.type.shape)
    start_at = make_initial_point_fn(model=model, jitter_rvs={model[name] for name in scattered})
    one_at_a_time = threading.Lock()

    def start(seed: int) -> Floats:
        with one_at_a_time:
            point = start_at(seed)
        return np.concatenate([point[value.name].ravel() for value in values])

    flat = pt.vector("flat")
    log_density = pytensor.graph.rewrite_graph(
        model.logp(), include=["canonicalize", "stabilize", "local_remove_check_parameter"]
    )
    gradient = pt.concatenate([part.ravel() for part in pytensor.grad(log_density, values)])
    outputs = [log_density, gradient, *model.replace_rvs_by_values([model[n] for n in kept])]
    function = pytensor.function(
        [flat], pytensor.graph.graph_replace(outputs, _parts(flat, values)), mode="NUMBA"
    )
    data = [storage.data for storage in function.input_storage[1:]]
    # Chains are threads, and run side by side only while the interpreter's lock is released.
    evaluate = numba.njit(function.vm.jit_fn.py_func, nogil=True, cache=True, error_model="numpy")

    def density(point: Floats) -> tuple[float, Floats]:
        value, slope, *_ = evaluate(point, *data)
        return float(value), slope

    def record(point: Floats) -> dict[str, Floats]:
        arrays = evaluate(point, *data)[2:]
        return {name: np.array(array, order="C") for name, array in zip(kept, arrays, strict=True)}

    first = start(0)
    return from_pyfunc(
        len(first),
        lambda: density,
        lambda *_: record,
        [np.dtype(float)] * len(kept),
        [array.shape for array in record(first).values()],
        list(kept),
        make_initial_point_fn=start,
    )


def _parts(flat: Any, values: Sequence[Any]) -> dict[Any, Any]:
    """Cut a vector into the variables. One of unknown length takes the rest."""
    parts, start = {}, 0
    for value in values:
        shape = [length or -1 for length in value.type.shape]
        end = None if -1 in shape else start + int(np.prod(shape))
        parts[value], start = flat[start:end].reshape(shape), end or 0
    return parts
