"""A real server with two workers, on PostgreSQL."""

import json
import os
import signal
from collections import Counter

import httpx2

from tests.support.databases import PostgresDatabase
from tests.support.deployment import PREDICTIONS, deployed
from tests.support.load import metric, switch_under_load
from tests.support.running import eventually


def test_models_switch_under_load_and_the_metrics_add_up(postgres, tmp_path):
    log = tmp_path / "log"
    with deployed(PostgresDatabase(postgres).url, "--workers", 2, log=log) as (_, deployment):
        client = deployment.client

        def total(name, **labels):
            with httpx2.Client(base_url=client.base_url, timeout=60) as any_worker:
                return metric(any_worker, name, **labels)

        eventually(lambda: total("psacast_workers_ready") == 2, 60)
        outcome = switch_under_load(deployment)
        assert outcome.faults == []
        assert (len(outcome.answered_by), outcome.switches) == (5000, 20)
        assert all(count > 1000 for _, count in Counter(outcome.answered_by).most_common(2))

        counted = {"route": PREDICTIONS, "status": "200"}
        eventually(lambda: total("psacast_requests_total", **counted) == 5000)
        active = next(i for i, status in deployment.statuses().items() if status == "active")
        eventually(lambda: total("psacast_model_workers", model=active) == 2)
        assert total("psacast_model_workers") == 2

        lines = [json.loads(line) for line in log.read_text().splitlines()]
        assert sum(line.get("route") == PREDICTIONS for line in lines) == 5000
        assert {line["level"] for line in lines} == {"info"}

        def workers():
            lines = map(json.loads, log.read_text().splitlines())
            return {line["pid"] for line in lines if line["message"].startswith("Serving")}

        os.kill(workers().pop(), signal.SIGKILL)
        eventually(lambda: len(workers()) == 3, 60)
        eventually(lambda: total("psacast_workers_ready") == 2)
        assert total("psacast_requests_total", **counted) == 5000
