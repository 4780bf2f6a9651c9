"""What holds for every request: limits, headers, logs and the queue."""

import asyncio
import json
import logging
import threading
import uuid

import pytest
from fastapi import HTTPException

from app import work
from app.api import predictions
from app.operations.body_limit import MAX_BODY_BYTES
from app.operations.logs import JsonFormatter
from tests.support.deployment import ADMIN, PREDICTIONS, code
from tests.support.load import metric
from tests.support.requests import example

JSON = {"Content-Type": "application/json"}


def test_a_body_past_the_limit_is_refused_whether_or_not_it_is_declared(client):
    body = bytes(MAX_BODY_BYTES + 1)
    for content in (body, iter([body])):
        assert code(client.post(PREDICTIONS, content=content, headers=JSON)) == (413, "too_large")


@pytest.mark.parametrize("path", [f"{ADMIN}/models", "/admin/models"])
def test_an_upload_is_turned_away_before_its_body_is_read(client, path):
    read = []

    def body():
        read.append(True)
        yield b"model"

    assert client.post(path, content=body()).status_code in (401, 403)
    assert not read


@pytest.mark.parametrize("path", ["/", "/admin", "/docs", "/api/v1/models/active", "/nowhere"])
def test_responses_carry_the_security_headers(client, path):
    headers = client.get(f"https://testserver{path}").headers
    assert headers["Cache-Control"] == "no-store"
    assert "default-src 'none'" in headers["Content-Security-Policy"]
    assert "unsafe" not in headers["Content-Security-Policy"]
    assert headers["X-Content-Type-Options"] == "nosniff"
    assert "max-age" in headers["Strict-Transport-Security"]


def test_logs_and_metrics_hold_nothing_that_a_caller_sent(client, caplog, monkeypatch):
    def broken(_, request):
        logging.getLogger("library").warning(f"odd input {request.id}")
        try:
            float(request.id)
        except ValueError as error:
            raise RuntimeError(request) from error

    caplog.handler.setFormatter(JsonFormatter())
    caplog.set_level(logging.INFO, "app")
    man, traced = example(id="Ngozi", baseline_psa=10.3701), str(uuid.uuid4())
    client.post(PREDICTIONS, json=man, headers={"X-Request-ID": traced})
    client.post(f"{PREDICTIONS}?model=Ngozi", json=man, headers={"X-Request-ID": "Ngozi"})
    client.post(PREDICTIONS, json=man | {"t_stage": "Ngozi", "Ngozi": 1})
    client.request("NGOZI", "/api/v1/models/Ngozi")
    client.get("/Ngozi")
    monkeypatch.setattr(predictions, "predict", broken)
    failed = client.post(PREDICTIONS, json=man)

    assert code(failed) == (500, "internal_server_error")
    told = (caplog.text + client.get("/metrics").text + failed.text).lower()
    assert not any(fact in told for fact in ("ngozi", "10.3701", man["radiotherapy_end"]))
    lines = [json.loads(line) for line in caplog.text.splitlines()]
    assert [line["status"] for line in lines if "status" in line] == [200, 422, 422, 405, 404, 500]
    assert (lines[0]["request_id"], lines[0]["route"]) == (traced, PREDICTIONS)
    crash = next(line for line in lines if "exceptions" in line)
    assert crash["request_id"] == failed.headers["X-Request-ID"]
    assert [error["type"] for error in crash["exceptions"]] == ["RuntimeError", "ValueError"]
    assert crash["exceptions"][0]["frames"][-1].endswith("in broken")


def test_a_single_prediction_goes_ahead_of_the_rest_of_a_batch():
    order = []

    async def both():
        await asyncio.gather(
            work.compute_each(order.append, range(1000)), work.compute(order.append, "single")
        )

    asyncio.run(both())
    assert (order.index("single"), len(order)) == (1, 1001)


def test_a_full_queue_answers_503_at_once_and_then_recovers(client):
    gate, before = threading.Event(), metric(client, "psacast_overloads_total")

    async def overload():
        held = [work.compute(gate.wait) for _ in range(work.MOST_WAITING)]
        held += [work.compute_each(gate.wait, [None]) for _ in range(work.MOST_BATCHES)]
        waiting = asyncio.gather(*held, return_exceptions=True)
        await asyncio.sleep(0)
        try:
            batch = client.post(f"{PREDICTIONS}/batch", json={"patients": [example()]})
            return client.post(PREDICTIONS, json=example()), batch, client.get("/readyz")
        finally:
            gate.set()
            await waiting

    single, batch, ready = asyncio.run(overload())
    assert code(single) == code(batch) == (503, "service_unavailable")
    assert (single.headers["Retry-After"], ready.status_code) == ("1", 200)
    assert metric(client, "psacast_overloads_total") >= before + 2
    assert client.post(PREDICTIONS, json=example()).status_code == 200


def test_work_that_has_waited_too_long_is_dropped(monkeypatch):
    monkeypatch.setattr(work, "LONGEST_WAIT_SECONDS", -1)
    with pytest.raises(HTTPException, match="503"):
        asyncio.run(work.compute(pytest.fail))
