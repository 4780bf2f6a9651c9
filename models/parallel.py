"""Where independent jobs run: on this machine's cores, or on a Dask cluster. Results are the same.

joblib is imported only when work is shared, since most commands and the service never share any.
"""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import Context, ContextVar
from typing import Any, TypeVar

import cloudpickle

S = TypeVar("S")
T = TypeVar("T")

_ALONE_SECONDS = 0.005
_WORTH_SHARING_SECONDS = 0.15
_MOST_SHARES_FOR_A_WORKER, _SHARE_SECONDS = 6, 0.5
_cluster: ContextVar[Any] = ContextVar("cluster", default=None)
_in_worker = ContextVar("in_worker", default=False)


def run_each(job: Callable[[S], T], items: Iterable[S]) -> list[T]:
    """Give `job(item)` for each item, in order. The job may be a closure but changes nothing."""
    return run_in_groups(lambda group: list(map(job, group)), items, at_once=1)


def run_in_groups(job: Callable[[list[S]], list[T]], items: Iterable[S], at_once: int) -> list[T]:
    """Like `run_each`, for a job that takes several items and answers each as if it were alone.

    Without a cluster the first items run here. That loads whatever the job needs before the
    workers are forked, and shows whether the rest is worth forking for.
    """
    waiting, packed = list(items), cloudpickle.dumps((job, at_once))
    if cluster := _cluster.get():
        return _share(packed, waiting, cluster, math.inf)
    # Packing can change an array's layout, and so a sum's last digit: run the packed job here too.
    (job, _), done, started = cloudpickle.loads(packed), list[T](), time.perf_counter()
    while left := len(waiting) - len(done):
        spent = time.perf_counter() - started
        seconds = spent * left / len(done) if done and spent > _ALONE_SECONDS else 0
        if seconds > _WORTH_SHARING_SECONDS and left > 1 and not _in_worker.get():
            from models.forking import ForkingBackend

            return done + _share(packed, waiting[len(done) :], ForkingBackend(), seconds)
        done += job(waiting[len(done) : len(done) + min(len(done) + 1, at_once)])
    return done


@contextmanager
def running_on(scheduler: str | None) -> Iterator[None]:
    """Send the jobs of this block to the Dask scheduler at an address, if one is given."""
    if scheduler is None:
        yield
        return
    from models.cluster import connect

    with connect(scheduler) as backend:
        before = _cluster.set(backend)
        try:
            yield
        finally:
            _cluster.reset(before)


def _share(packed: bytes, items: Sequence[Any], backend: Any, seconds: float) -> list[Any]:
    """Deal so many seconds of work into few shares, since each share carries the job's data."""
    from joblib import Parallel, delayed

    workers = backend.effective_n_jobs(-1)
    each = math.ceil(min(seconds / workers / _SHARE_SECONDS, _MOST_SHARES_FOR_A_WORKER))
    count, on_cluster = min(len(items), each * workers), backend is _cluster.get()
    shares = Parallel(-1, backend, batch_size=1)(
        delayed(_run_share)(packed, items[first::count], on_cluster) for first in range(count)
    )
    return [shares[index % count][index // count] for index in range(len(items))]


def _run_share(packed: bytes, items: Sequence[Any], on_cluster: bool) -> list[Any]:
    job, at_once = cloudpickle.loads(packed)
    if on_cluster:
        from threadpoolctl import threadpool_limits

        # The number of threads changes the last digit, and these workers have their own settings.
        threadpool_limits(1)

    def run() -> list[Any]:
        _in_worker.set(True)
        firsts = range(0, len(items), at_once)
        return [result for first in firsts for result in job(items[first : first + at_once])]

    # In a new context the job knows of no cluster, and any jobs of its own stay in this process.
    return Context().run(run)
