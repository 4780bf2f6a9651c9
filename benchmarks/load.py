"""The service under load on loopback: `python -m benchmarks.load`. It takes about a minute."""

import http.client
import json
import re
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np

from tests.support.databases import PostgresDatabase, postgres
from tests.support.deployment import PREDICTIONS, deployed
from tests.support.load import metric, switch_under_load
from tests.support.model_files import refit
from tests.support.requests import example
from tests.support.running import eventually, serving

FLOOD = 400


def spread(seconds):
    """Put latencies in words."""
    median, tail = 1000 * np.quantile(seconds, [0.5, 0.99])
    return f"median {median:.0f} ms, 99th percentile {tail:.0f} ms"


def timed(function, *args):
    """Give the seconds that a call takes."""
    started = time.perf_counter()
    function(*args)
    return time.perf_counter() - started


def start_up(url):
    """Time a first start, which migrates and seeds, and a later one."""
    for which in ("First", "Later"):
        started = time.perf_counter()
        with serving(env={"PSACAST_DATABASE_URL": url}):
            print(f"{which} start, 1 worker: ready in {time.perf_counter() - started:.2f} s")


def beside_a_batch(deployment):
    """Time single predictions and the largest batch, each alone and then on one worker."""
    print(f"One prediction, alone: {spread([timed(deployment.predict) for _ in range(100)])}")
    body, waits = {"patients": [example()] * 1000}, []
    post = partial(deployment.client.post, f"{PREDICTIONS}/batch", json=body)
    print(f"A batch of 1,000, alone: {timed(post):.1f} s")
    with ThreadPoolExecutor(1) as pool:
        batch = pool.submit(post)
        while not batch.done():
            waits.append(timed(deployment.predict))
    batch.result().raise_for_status()
    print(f"One prediction, beside a batch of 1,000: {spread(waits)}")


def overload(deployment):
    """Send one worker more at once than its queue holds."""

    def call(connection):
        with closing(connection):
            started = time.perf_counter()
            connection.request("POST", PREDICTIONS, body, {"Content-Type": "application/json"})
            return connection.getresponse().status, time.perf_counter() - started

    body, port = json.dumps(example()).encode(), deployment.client.base_url.port
    connections = [http.client.HTTPConnection("127.0.0.1", port, 30) for _ in range(FLOOD)]
    with ThreadPoolExecutor(FLOOD) as pool:
        answers = list(pool.map(call, connections))
    for status, count in sorted(Counter(status for status, _ in answers).items()):
        waits = [seconds for got, seconds in answers if got == status]
        print(f"{FLOOD} at once: {count} got {status}, {spread(waits)}")


def two_workers(deployment, log):
    """Switch models under load, then time how long a switch takes to reach both workers."""
    client = deployment.client
    eventually(lambda: metric(client, "psacast_workers_ready") == 2)
    outcome = switch_under_load(deployment)
    print(
        f"{len(outcome.latencies)} predictions, {outcome.switches} switches: "
        f"{len(outcome.faults)} wrong or failed, "
        f"{len(outcome.latencies) / outcome.seconds:.0f} a second, {spread(outcome.latencies)}"
    )

    def switch(model_id):
        deployment.activate(model_id)
        eventually(lambda: metric(client, "psacast_model_workers", model=model_id) == 2)

    ids = [deployment.upload(refit(shift)) for shift in (0.4, 0.5)]
    print(f"Slowest of 10 switches: {max(timed(switch, i) for i in ids * 5):.2f} s")
    lines = map(json.loads, log.read_text().splitlines())
    for pid in {line["pid"] for line in lines if line["message"].startswith("Serving")}:
        peak = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
        print(f"A worker's peak memory: {int(peak[1]) * 1024 / 1e6:.0f} MB")


def main():
    """Run one worker on SQLite, and two on PostgreSQL."""
    with tempfile.TemporaryDirectory() as folder, postgres() as server:
        url, log = f"sqlite:///{folder}/database", Path(folder, "log")
        start_up(url)
        with deployed(url) as (_, deployment):
            beside_a_batch(deployment)
            overload(deployment)
        with deployed(PostgresDatabase(server).url, "--workers", 2, log=log) as (_, deployment):
            two_workers(deployment, log)


if __name__ == "__main__":
    main()
