"""Elementary functions as plain arithmetic that the compiler can vectorise.

A loop that calls the C library's exp or log takes one value at a time.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np

F = TypeVar("F", bound=Callable[..., Any])
f32, i32 = np.float32, np.int32
_LOG_2 = float(np.log(2))
_MANTISSA_BITS, _BIAS = 23, 127
_ROOT_HALF_BITS = int(f32(0.5**0.5).view(i32))
# No fastmath: with it, freshly compiled code and its cached copy round differently.
_OPTIONS = {"error_model": "numpy"}


def compiled(function: F) -> F:
    """Compile a part of the likelihood."""
    return numba.njit(**_OPTIONS)(function)  # type: ignore[no-any-return]


def inlined(function: F) -> F:
    """Compile a function into each loop that calls it."""
    return numba.njit(**_OPTIONS, forceinline=True)(function)  # type: ignore[no-any-return]


@inlined
def exp(x: Any) -> Any:
    """Give 2^n exp(r), where |r| < 0.35, by Taylor's series. x is held within -80 and 80."""
    x = min(max(x, f32(-80)), f32(80))
    n = np.floor(x * f32(1 / _LOG_2) + f32(0.5))
    r = x - n * f32(_LOG_2)
    square = r * r
    series = f32(1 / 24) + r * f32(1 / 120) + square * f32(1 / 720)
    series = f32(1) + r + square * (f32(1 / 2) + r * f32(1 / 6) + square * series)
    return series * i32((i32(n) + i32(_BIAS)) << i32(_MANTISSA_BITS)).view(f32)


@inlined
def log(x: Any) -> Any:
    """Give n log 2 + 2 artanh((m - 1) / (m + 1)), where x = 2^n m > 0 and m is near 1."""
    bits = f32(x).view(i32)
    n = i32(i32(bits - i32(_ROOT_HALF_BITS)) >> i32(_MANTISSA_BITS))
    m = i32(bits - (n << i32(_MANTISSA_BITS))).view(f32)
    s = (m - f32(1)) / (m + f32(1))
    square = s * s
    series = f32(2) + square * (f32(2 / 3) + square * (f32(2 / 5) + square * f32(2 / 7)))
    return f32(n) * f32(_LOG_2) + s * series


@inlined
def split(number: Any, divisor: int) -> tuple[Any, Any]:
    """Give `divmod` without a sign, so that indexing by it needs no test for a negative."""
    return divmod(np.uint64(number), np.uint64(divisor))
