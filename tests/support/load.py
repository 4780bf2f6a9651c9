"""A bounded load on a loopback server, while an admin switches between two models."""

import http.client
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from prometheus_client.parser import text_string_to_metric_families

from app.prediction.predict import predict
from app.prediction.request import parse_request
from app.prediction.served import ServedModel
from models.joint import file
from tests.support.deployment import PREDICTIONS
from tests.support.model_files import refit
from tests.support.requests import example


@dataclass
class Outcome:
    seconds: float = 0
    switches: int = 0
    latencies: list = field(default_factory=list)
    answered_by: list = field(default_factory=list)
    faults: list = field(default_factory=list)


def switch_under_load(deployment, predictions=5000, clients=16, switches=20):
    """Check every answer against one that this process works out from the model that it names."""
    files = [refit(0.2), refit(-0.2)]
    men = [example(seed=seed, baseline_psa=5 + seed) for seed in range(10)]
    expected = {}
    for content in files:
        model = ServedModel(file.from_bytes(content))
        for number, man in enumerate(men):
            answer = predict(model, parse_request(man)).model_dump_json().encode()
            expected[model.label.id, number] = answer
    ids = [deployment.upload(content) for content in files]
    outcome, done = Outcome(), threading.Semaphore(0)
    bodies = [json.dumps(man).encode() for man in men]

    def call(client):
        # The standard library's client leaves more of a small machine to the server.
        connection = http.client.HTTPConnection("127.0.0.1", deployment.client.base_url.port, 60)
        for turn in range(client, predictions, clients):
            number, started = turn % len(men), time.perf_counter()
            try:
                connection.request(
                    "POST", PREDICTIONS, bodies[number], {"Content-Type": "application/json"}
                )
                response = connection.getresponse()
                body, named = response.read(), response.getheader("X-Psacast-Models")
                outcome.latencies.append(time.perf_counter() - started)
                outcome.answered_by.append(named)
                if response.status != 200 or body != expected.get((named, number)):
                    outcome.faults.append((response.status, named, body[:200]))
            except (OSError, http.client.HTTPException) as error:
                outcome.faults.append(error)
                connection.close()
            done.release()
        connection.close()

    deployment.activate(ids[1])
    time.sleep(2)  # The promised time for an activation to reach every worker.
    started = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        calls = pool.map(call, range(clients))
        for switch in range(switches):
            for _ in range(predictions // (switches + 1)):
                assert done.acquire(timeout=60)
            deployment.activate(ids[switch % 2])
            outcome.switches += 1
        list(calls)
    outcome.seconds = time.perf_counter() - started
    return outcome


def metric(client, name, **labels):
    """Sum a metric's samples that have these labels."""
    families = text_string_to_metric_families(client.get("/metrics").text)
    return sum(
        sample.value
        for family in families
        for sample in family.samples
        if sample.name == name and labels.items() <= sample.labels.items()
    )
