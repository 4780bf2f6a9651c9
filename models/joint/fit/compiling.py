"""Handing a PyMC model to nutpie, as one Numba function whose cache serves every cohort.

`nutpie.compile_pymc_model` compiles a wrapper anew for each run, which takes longer than the
sampling, and keeps every man's effects in every draw, which takes gigabytes.
"""

import itertools
import secrets
from collections.abc import Sequence
from typing import Any, NamedTuple

import numba
import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from numba.core.bytecode import FunctionIdentity
from nutpie.compiled_pyfunc import from_pyfunc

from models.arrays import Floats
from models.joint.fit.op import shared
from models.joint.fit.whitening import whitening

_START_SDS = 3

# Numba links compiled functions by name and serial number, and every process counts from 1. Code
# that two processes cached, for two forms of the model, would then be mixed up in a third.
FunctionIdentity._unique_ids = itertools.count(secrets.randbits(62))


class Compiled(NamedTuple):
    """A model for `nutpie.sample`, which records each kept variable as a vector."""

    model: Any
    shapes: dict[str, tuple[int, ...]]

    def draws(self, trace: Any) -> dict[str, Floats]:
        """Give each kept variable in its own shape, after the axes of chains and draws."""
        flat = {name: trace.posterior[name].values for name in self.shapes}
        return {name: v.reshape(*v.shape[:2], *self.shapes[name]) for name, v in flat.items()}


def for_nutpie(model: pm.Model, kept: Sequence[str], unpiloted: Sequence[str]) -> Compiled:
    """Compile a model, to keep only some variables and to sample the population's whitened.

    The men's z is the one variable whose shape is unknown until there are data. The others must
    start near their estimates, unless they are `unpiloted`.
    """
    values = sorted(model.value_vars, key=lambda value: None in value.type.shape)
    initial = model.initial_point()
    *population, z = (initial[value.name].ravel() for value in values)
    count = sum(map(len, population))
    centre, root = shared(np.concatenate(population)), shared(np.eye(count))

    flat = pt.vector("flat")
    parts = _parts(centre + (root * flat[:count]).sum(axis=1), values[:-1])
    parts[values[-1]] = flat[count:].reshape((-1, values[-1].type.shape[1]))
    log_density = pytensor.graph.rewrite_graph(
        model.logp(), include=["canonicalize", "stabilize", "local_remove_check_parameter"]
    )
    *by_population, by_z = (part.ravel() for part in pytensor.grad(log_density, values))
    gradient = pt.concatenate([(root * pt.concatenate(by_population)[:, None]).sum(axis=0), by_z])
    outputs = [log_density, gradient, *model.replace_rvs_by_values([model[n] for n in kept])]
    function = pytensor.function([flat], pytensor.graph.graph_replace(outputs, parts), mode="NUMBA")
    data = [storage.data for storage in function.input_storage[1:]]
    # Chains are threads, and run side by side only while the interpreter's lock is released.
    evaluate = numba.njit(function.vm.jit_fn.py_func, nogil=True, cache=True, error_model="numpy")

    def density(point: Floats) -> tuple[float, Floats]:
        value, slope, *_ = evaluate(point, *data)
        return float(value), slope

    def record(point: Floats) -> dict[str, Floats]:
        arrays = evaluate(point, *data)[2:]
        return {name: array.flatten() for name, array in zip(kept, arrays, strict=True)}

    def start(seed: int) -> Floats:
        rng = np.random.default_rng(seed)
        return np.append(rng.uniform(-_START_SDS, _START_SDS, count), rng.normal(size=len(z)))

    first = start(0)

    def given_z(step: Floats) -> tuple[float, Floats]:
        value, slope = density(np.append(step, first[count:]))
        return value, slope[:count]

    moving = [model.values_to_rvs[value].name in unpiloted for value in values[:-1]]
    step, found = whitening(given_z, np.repeat(moving, [len(part) for part in population]))
    # In place, since `data` holds these arrays.
    centre.get_value(borrow=True)[:] += step
    root.get_value(borrow=True)[:] = found
    arrays = dict(zip(kept, evaluate(first, *data)[2:], strict=True))
    compiled = from_pyfunc(
        len(first),
        lambda: density,
        lambda *_: record,
        [np.dtype(float)] * len(kept),
        [(array.size,) for array in arrays.values()],
        list(kept),
        make_initial_point_fn=start,
    )
    return Compiled(compiled, {name: array.shape for name, array in arrays.items()})


def _parts(flat: Any, values: Sequence[Any]) -> dict[Any, Any]:
    """Cut a vector into the variables."""
    parts, start = {}, 0
    for value in values:
        end = start + int(np.prod(value.type.shape))
        parts[value], start = flat[start:end].reshape(value.type.shape), end
    return parts
