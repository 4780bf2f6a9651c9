"""Prometheus metrics. With several workers, each writes to a shared folder and any reads it all."""

import os
from pathlib import Path

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    generate_latest,
    multiprocess,
)

from app.registry.live import Live

_OWN = CollectorRegistry()
REQUESTS = Counter(
    "psacast_requests", "Requests answered.", ["method", "route", "status"], registry=_OWN
)
SECONDS = Histogram("psacast_request_seconds", "Time taken to answer.", ["route"], registry=_OWN)
BATCH_PATIENTS = Counter("psacast_batch_patients", "Men answered in batches.", registry=_OWN)
OVERLOADS = Counter("psacast_overloads", "Requests turned away from the queue.", registry=_OWN)


def _total(name: str, meaning: str, *labels: str) -> Gauge:
    return Gauge(name, meaning, labels, registry=_OWN, multiprocess_mode="livesum")


QUEUED = _total("psacast_queued", "Requests that are calculating or waiting to.")
_READY = _total("psacast_workers_ready", "Workers that can predict.")
_CUT_OFF = _total("psacast_workers_without_database", "Workers that cannot use the database.")
_SERVING = _total("psacast_model_workers", "Workers on which a model is active.", "model")
_ever_served = set[str]()


def report(live: Live) -> None:
    """Record the state of this worker."""
    snapshot = live.snapshot
    _READY.set(live.ready)
    _CUT_OFF.set(not live.database_up)
    active = {m.label.id for m in snapshot.catalogue.models} if snapshot.catalogue else set()
    _ever_served.update(active)
    for model_id in tuple(_ever_served):
        _SERVING.labels(model_id).set(model_id in active)


def exposition() -> bytes:
    """Write out the metrics of all workers."""
    if not (folder := os.environ.get("PROMETHEUS_MULTIPROC_DIR")):
        return generate_latest(_OWN)
    # A dead worker's counts still stand, but its gauges do not. Uvicorn has no hook for its death.
    for path in Path(folder).glob("gauge_live*.db"):
        if not _alive(int(path.stem.rpartition("_")[2])):
            path.unlink(missing_ok=True)
    return generate_latest(multiprocess.MultiProcessCollector(None))  # type: ignore[no-untyped-call]


def _alive(pid: int) -> bool:
    try:
        if os.name == "posix":
            os.kill(pid, 0)
    except OSError:
        return False
    return True
