"""How long the result page and the optional sections take, in this process, for invented men."""

import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from typing import get_args

from fastapi.testclient import TestClient

from app.prediction.request import Section
from app.service import create_app
from app.settings import Settings
from tests.support.forms import typed
from tests.support.requests import series, settled

REPEATS = 15


def median_ms(call: Callable[[], object]) -> float:
    """Time a call, after one to warm up."""
    call()
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def main() -> None:
    """Print a row for each length of history."""
    with (
        tempfile.TemporaryDirectory() as folder,
        TestClient(create_app(Settings(database_url=f"sqlite:///{folder}/db"))) as client,
    ):

        def post(path: str, **body: object) -> None:
            client.post(path, **body).raise_for_status()

        print("tests  plain API  all sections  result page  (median ms)")
        for tests, months in ((10, 6), (40, 3), (500, 0.25)):
            man = series(settled(tests), months)
            calls = (
                partial(post, "/api/v1/predictions", json=man),
                partial(post, "/api/v1/predictions", json=man | {"include": get_args(Section)}),
                partial(post, "/", data=typed(man)),
            )
            print(f"{tests:5}", *(f"{median_ms(call):11.0f}" for call in calls))
        first = ("/", "/static/site.css", "/static/icon.svg")
        print("first view:", sum(len(client.get(path).content) for path in first), "bytes")


if __name__ == "__main__":
    main()
