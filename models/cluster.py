"""Connecting joblib to a Dask cluster."""

from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from joblib import parallel_config

from models.errors import InputError, PsacastError

_CONNECT_SECONDS = 3
_WORKER_SECONDS = 10


@contextmanager
def connect(address: str) -> Iterator[Any]:
    """Give joblib's backend for a scheduler whose workers have this release of psacast."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError(
            "--scheduler needs Dask. Install psacast again with its extra: "
            "pip install '.[dask]' in a checkout, or pip install 'WHEEL[dask]'."
        ) from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler could be reached at '{address}' ({error}). An address is like "
            "tls://HOST:8786."
        ) from None
    with client:
        _check_workers(client, address)
        with parallel_config("dask") as config:
            backend = config["backend"]
        try:
            yield backend
        except (CancelledError, KilledWorker) as error:
            raise PsacastError(f"The Dask cluster at {address} failed: {error}") from None


def _check_workers(client: Any, address: str) -> None:
    ours = version("psacast")
    try:
        client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        alike = set(client.run(version, "psacast").values()) == {ours}
    except TimeoutError:
        raise InputError(f"The Dask scheduler at {address} has no workers.") from None
    except PackageNotFoundError:
        alike = False
    if not alike:
        raise InputError(f"Every worker of {address} needs psacast {ours} installed.")
