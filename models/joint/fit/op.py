"""The compiled likelihood as a PyTensor operation, so that PyMC can use and differentiate it."""

import hashlib
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
import pytensor
import pytensor.tensor as pt
from numpy.typing import ArrayLike
from pytensor.gradient import DisconnectedType
from pytensor.graph import Apply, Op
from pytensor.link.numba.dispatch.basic import register_funcify_and_cache_key

from models.joint import student
from models.joint.fit import elementary, lanes, likelihood, terms
from models.joint.fit.likelihood import PARAMETERS, compile_likelihood
from models.joint.specification import Specification


def shared(value: ArrayLike, *, each_man: bool = False) -> Any:
    """Wrap a value that depends on the cohort. As a constant it would be compiled in and cached."""
    array = np.array(value, order="C")
    return pytensor.shared(array, shape=(None, *array.shape[1:]) if each_man else array.shape)


class JointLikelihood(Op):  # type: ignore[misc]
    """Map the parameters and data to the log likelihood, followed by its gradients."""

    __props__ = ("form",)

    def __init__(self, specification: Specification) -> None:
        trajectory = specification.trajectory
        self.form = (
            len(trajectory.linear.effects),
            specification.error_df,
            specification.level_link == "logistic",
            trajectory.steepest,
        )

    def make_node(self, *inputs: Any) -> Any:
        """Declare one output for the value and one for each parameter's gradient."""
        tensors = [pt.as_tensor(value) for value in inputs]
        gradients = [parameter.type() for parameter in tensors[:PARAMETERS]]
        return Apply(self, tensors, [pt.tensor(shape=(1,), dtype="float64"), *gradients])

    def perform(self, node: Any, inputs: Any, output_storage: Any) -> None:
        """Evaluate outside a compiled graph."""
        results = compile_likelihood(*self.form)(*inputs)
        for slot, result in zip(output_storage, results, strict=True):
            slot[0] = result

    def connection_pattern(self, node: Any) -> list[list[bool]]:
        """Say that only the value is differentiable, and only in the parameters."""
        return [[i < PARAMETERS] + [False] * PARAMETERS for i in range(len(node.inputs))]

    def pullback(self, inputs: Any, outputs: Any, cotangents: Any) -> list[Any]:
        """Reuse the gradients that the forward pass computed."""
        data = [DisconnectedType()() for _ in inputs[PARAMETERS:]]
        return [cotangents[0][0] * gradient for gradient in outputs[1:]] + data

    L_op = pullback  # The name that PyTensor 2 (PyMC 5) calls.


@register_funcify_and_cache_key(JointLikelihood)  # type: ignore[untyped-decorator]
def _to_numba(op: JointLikelihood, **_: Any) -> tuple[Callable[..., Any], str]:
    """Give the kernel, and the key under which PyTensor may cache code that contains it."""
    source = [inspect.getsource(part) for part in (likelihood, terms, elementary, lanes, student)]
    key = hashlib.sha256(f"{op.form} {source}".encode()).hexdigest()
    return compile_likelihood(*op.form), key
