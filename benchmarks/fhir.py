"""How long does `$predict` take over HTTP for a bundle of 2,000 resources? An invented man."""

import json
import statistics
import tempfile
import time
from datetime import date, timedelta

import httpx2
from fastapi.testclient import TestClient

from app.service import create_app
from app.settings import Settings
from tests.ehr.records import AS_OF, PREDICT, drug, observation, parameters, psa, record, resource
from tests.support.running import serving

RESOURCES, RUNS = 2000, 40
HEADERS = {"Content-Type": "application/fhir+json"}


def filler(number: int) -> dict:
    """Give mostly other laboratory results, with medications, visits and some more PSAs."""
    day = str(date(2022, 9, 1) + timedelta(number % 480))
    if number % 50 == 0:
        made = psa(day, 1.4)
    elif number % 10 == 1:
        made = drug("Atorvastatin 20 mg tablet", day)
    elif number % 10 == 2:
        made = resource("Encounter", status="finished", period={"start": day, "end": day})
    else:
        coding = {"system": "http://loinc.org", "code": "718-7", "display": "Hemoglobin in Blood"}
        made = observation("718-7", day, valueQuantity={"value": 14.1, "unit": "g/dL"}) | {
            "code": {"coding": [coding], "text": "Hemoglobin"},
            "category": [{"coding": [{"code": "laboratory", "display": "Laboratory"}]}],
            "meta": {"versionId": "1", "lastUpdated": f"{day}T10:00:00Z"},
            "referenceRange": [{"low": {"value": 13.5}, "high": {"value": 17.5}}],
        }
    return made | {"id": f"r{number}"}


def processor_ms(body: bytes) -> float:
    """Give the mean processor time of a request, which other work on the machine barely changes."""
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(database_url=f"sqlite:///{folder}/db", log_level="error")
        with TestClient(create_app(settings), headers=HEADERS) as client:
            start = time.process_time()
            for _ in range(RUNS):
                client.post(PREDICT, content=body).raise_for_status()
            return 1000 * (time.process_time() - start) / RUNS


def main() -> None:
    """Print the elapsed and processor times."""
    bundle = record(*map(filler, range(RESOURCES - len(record()["entry"]))))
    body = json.dumps(parameters(bundle, as_of=AS_OF)).encode()
    times = []
    with serving() as url, httpx2.Client(base_url=url, headers=HEADERS) as client:
        for _ in range(RUNS + 1):
            start = time.perf_counter()
            client.post(PREDICT, content=body).raise_for_status()
            times.append(1000 * (time.perf_counter() - start))
    print(
        f"{RESOURCES} resources, {len(body) / 1e6:.1f} MB: first {times[0]:.0f} ms, "
        f"fastest {min(times):.0f} ms, median "
        f"{statistics.median(times[1:]):.0f} ms, "
        f"95th percentile {statistics.quantiles(times[1:], n=20)[-1]:.0f} ms; "
        f"processor time {processor_ms(body):.0f} ms"
    )


if __name__ == "__main__":
    main()
