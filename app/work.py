"""Running calculations beside the event loop, in a queue that has an end.

A prediction is many small NumPy calls, so more threads would only compete for the interpreter.
Each worker has one, and more workers use more cores.
"""

import asyncio
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import ParamSpec, TypeVar

from fastapi import HTTPException

from app.operations import metrics

P = ParamSpec("P")
S = TypeVar("S")
T = TypeVar("T")

MOST_WAITING = 128
MOST_BATCHES = 4
LONGEST_WAIT_SECONDS = 5.0

_thread = ThreadPoolExecutor(1, "compute")
_places = threading.Semaphore(MOST_WAITING)
_batch_places = threading.Semaphore(MOST_BATCHES)


async def compute(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Run one man's worth of calculation. Every route that predicts goes through here.

    Raises `HTTPException` 503 if the queue is full, or has not moved quickly enough.
    """
    deadline = time.monotonic() + LONGEST_WAIT_SECONDS

    def run() -> T:
        if time.monotonic() > deadline:
            raise _overloaded()
        return function(*args, **kwargs)

    with _place(_places):
        return await asyncio.wrap_future(_thread.submit(run))


async def compute_each(function: Callable[[S], T], items: Iterable[S]) -> list[T]:
    """Run a batch, going to the back of the queue after each man. Once begun, it is finished."""
    with _place(_batch_places):
        return [await asyncio.wrap_future(_thread.submit(function, item)) for item in items]


@contextmanager
def _place(places: threading.Semaphore) -> Iterator[None]:
    if not places.acquire(blocking=False):
        raise _overloaded()
    try:
        with metrics.QUEUED.track_inprogress():
            yield
    finally:
        places.release()


def _overloaded() -> HTTPException:
    metrics.OVERLOADS.inc()
    return HTTPException(503, "The service is busy. Try again in a moment.", {"Retry-After": "1"})
