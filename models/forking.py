"""A joblib backend whose workers are forked, and so start with nothing to import.

joblib's own forking backend waits for ever for a worker that was killed, as for want of memory.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.connection import Connection, wait
from typing import Any

from joblib import ParallelBackendBase, cpu_count

from models.errors import PsacastError

_START_METHOD = "fork" if sys.platform == "linux" else "spawn"
"""Forking is safe only on Linux."""


class ForkingBackend(ParallelBackendBase):  # type: ignore[misc]
    """One process for each core that this one may use, for the length of one call."""

    supports_retrieve_callback = True

    def __init__(self) -> None:
        super().__init__(nesting_level=0)

    def effective_n_jobs(self, n_jobs: int) -> int:
        """Count the cores, within any limit of the container or of LOKY_MAX_CPU_COUNT."""
        return int(cpu_count())

    def configure(self, n_jobs: int = -1, parallel: Any = None, **_: Any) -> int:
        """Make the pool. Its processes start with the first job."""
        workers = self.effective_n_jobs(n_jobs)
        context = multiprocessing.get_context(_START_METHOD)
        stopped, self._stop = context.Pipe(duplex=False)
        self._pool = ProcessPoolExecutor(workers, context, _end_with_parent, (stopped,))
        return workers

    def submit(self, func: Callable[[], Any], callback: Any = None) -> Future[Any]:
        """Start a job. If the pool has broken, that is the job's result."""
        try:
            future = self._pool.submit(func)
        except BrokenProcessPool as error:
            future = Future()
            future.set_exception(error)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, future: Future[Any]) -> Any:
        """Give a job's result, or raise its error."""
        try:
            return future.result()
        except BrokenProcessPool:
            raise PsacastError(
                "A worker process was killed, perhaps for want of memory. To use fewer, set "
                "LOKY_MAX_CPU_COUNT."
            ) from None

    def abort_everything(self, ensure_ready: bool = True) -> None:
        """Stop the jobs in hand, after an error or Ctrl-C. One share can take minutes."""
        self._stop.send_bytes(b"")

    def terminate(self) -> None:
        """End the processes."""
        self._pool.shutdown(cancel_futures=True)


def _end_with_parent(stopped: Connection) -> None:
    """Have this worker end as soon as its parent says so or dies. Ctrl-C is left to the parent."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = multiprocessing.parent_process()
    assert parent is not None

    def watch() -> None:
        wait([stopped, parent.sentinel])
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
