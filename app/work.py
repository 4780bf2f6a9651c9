"""Running a calculation without holding up the event loop."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

from fastapi.concurrency import run_in_threadpool

P = ParamSpec("P")
T = TypeVar("T")


async def compute(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Run one man's worth of calculation. Every route that predicts goes through here."""
    return await run_in_threadpool(function, *args, **kwargs)
