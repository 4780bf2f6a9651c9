"""psacast beside an installed JMbayes2, on one simulated cohort, in one run.

`Rscript` on the PATH must have JMbayes2 and jsonlite. Run it on an idle machine.
"""

import argparse
import csv
import datetime
import http.client
import json
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from app.prediction.cohort import Scorer
from app.prediction.predict import predict
from app.prediction.request import parse_request
from app.prediction.served import ServedModel
from app.prediction.timeline import years_after
from app.reading.cohort import read_cohort
from app.reading.model import read_model
from tests.support.running import psacast, serving

LANDMARK = 5
MEN = 8
START = datetime.date(2015, 1, 1)


def timed(function, *args, **kwargs):
    """Give a call's result and how many seconds it took."""
    started = time.perf_counter()
    result = function(*args, **kwargs)
    return result, time.perf_counter() - started


def fit(folder: Path) -> tuple[float, float]:
    """Run `psacast fit` with its caches in the folder: seconds, and the ESS of level and slope."""
    caches = {
        "NUMBA_CACHE_DIR": f"{folder}/numba",
        "PYTENSOR_FLAGS": f"base_compiledir={folder}/pt",
    }
    command = ("fit", folder, "--out", folder / "model", "--force", "--json")
    done, seconds = timed(psacast, *command, env=caches)
    parameters = json.loads(done.stdout)["parameters"]
    return seconds, min(parameters[name]["ess"] for name in ("psa_level", "psa_slope"))


def chosen_requests(folder: Path) -> list[dict]:
    """Pick men spread over the range of risk, as API requests."""
    with (folder / "risks.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["status"] == "ok"]
    cohort, requests = read_cohort(folder).cohort, []
    for target in np.linspace(0.01, 0.71, MEN):
        row = min(rows, key=lambda row: abs(float(row["probability"]) - target))
        rows.remove(row)
        man = cohort.man(cohort.patients.patient_id.tolist().index(row["patient_id"]), LANDMARK)
        tests = zip(man.history.years, man.history.psa, man.history.below_limit, strict=True)
        requests.append(
            {
                "id": row["patient_id"],
                "radiotherapy_end": str(START),
                "as_of": str(years_after(START, LANDMARK)),
                "baseline_psa": man.baseline.psa,
                "t_stage": man.baseline.t_stage,
                "gleason": man.baseline.gleason,
                "salvage_adt": False,
                "psa": [
                    {"date": str(years_after(START, t)), "value": float(v), "below_limit": bool(b)}
                    for t, v, b in tests
                ],
            }
        )
    return requests


def measure_psacast(folder: Path) -> tuple[dict, list[dict]]:
    """Time each interface, and give the requests that were used."""
    ours = {"cold": fit(folder), "warm": fit(folder)}
    command = ("predict", folder, "--at", LANDMARK, "--out", folder / "risks.csv", "--json")
    done, seconds = timed(psacast, *command, "--model", folder / "model")
    ours["command"] = seconds / json.loads(done.stdout)["patients"]

    requests, model = chosen_requests(folder), ServedModel(read_model(folder / "model"))
    cohort = read_cohort(folder).cohort
    scored = [timed(Scorer(model, 3, 0).risks, cohort, LANDMARK) for _ in range(3)]
    ours["scoring"] = np.median([seconds / len(risks) for risks, seconds in scored])
    runs = [
        [timed(predict, model, parse_request(request | {"seed": seed})) for seed in range(30)]
        for request in requests
    ]
    ours["call"] = np.mean([np.median([seconds for _, seconds in run]) for run in runs])
    ours["sd"] = np.array([np.std([p.recurrence.probability for p, _ in r], ddof=1) for r in runs])
    with serving("--model", folder / "model") as url:
        client = http.client.HTTPConnection(url.removeprefix("http://"))

        def post(request: dict) -> None:
            headers = {"Content-Type": "application/json"}
            client.request("POST", "/api/v1/predictions", json.dumps(request).encode(), headers)
            assert "recurrence" in json.load(client.getresponse())

        ours["http"] = np.mean(
            [np.median([timed(post, r)[1] for _ in range(30)]) for r in requests]
        )
    return ours, requests


def measure_peer(folder: Path, requests: list[dict]) -> dict:
    """Run the R script, with one BLAS thread for each process, as suits it best."""
    script, ids = Path(__file__).with_name("jmbayes2.R"), [request["id"] for request in requests]
    done = subprocess.run(
        ["Rscript", script, folder, str(LANDMARK), *ids],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
        stdout=subprocess.PIPE,
        check=True,
    )
    return json.loads(done.stdout)


def report(ours: dict, peer: dict) -> None:
    """Print each figure beside the peer's."""
    men = {key: np.array([man[key] for man in peer["men"]]) for key in peer["men"][0]}
    risk_ms, rate = 1000 * men["risk_seconds"].mean(), min(peer["ess"]) / peer["fit_seconds"]
    full_ms = risk_ms + 1000 * men["forecast_seconds"].mean()
    high, cohort_ms = men["risk"] > 0.3, 1000 * peer["seconds_per_man"]
    costs = {
        "One full prediction, in process (ms)": (1000 * ours["call"], full_ms),
        "One full prediction, over HTTP (ms)": (1000 * ours["http"], full_ms),
        "The same, against the peer's risk curve alone (ms)": (1000 * ours["http"], risk_ms),
        "Monte Carlo SD at risks over 30%": (ours["sd"][high].mean(), men["sd"][high].mean()),
        "A cohort's risks, in process (ms a man)": (1000 * ours["scoring"], cohort_ms),
        "A cohort's risks, by the command (ms a man)": (1000 * ours["command"], cohort_ms),
    }
    print(
        f"| Simulated cohort | psacast | JMbayes2 {peer['version']} | Ratio |\n"
        + "| --- " * 4
        + "|"
    )
    for name, (mine, theirs) in costs.items():
        print(f"| {name} | {mine:.3g} | {theirs:.3g} | {theirs / mine:.0f} |")
    for cache in ("cold", "warm"):
        seconds, ess = ours[cache]
        print(
            f"| Fit, {cache} compile cache (effective draws a second) "
            f"| {ess / seconds:.1f} ({ess:.0f} in {seconds:.0f} s) "
            f"| {rate:.3f} ({min(peer['ess']):.0f} in {peer['fit_seconds']:.0f} s) "
            f"| {ess / seconds / rate:.0f} |"
        )


def main() -> None:
    """Simulate, measure both, and report."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patients", type=int, default=2400)
    parser.add_argument("--seed", type=int, default=7)
    args = parser.parse_args()
    if not shutil.which("Rscript"):
        parser.error("Rscript is not on the PATH")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        psacast("simulate", folder, "--patients", args.patients, "--seed", args.seed)
        ours, requests = measure_psacast(folder)
        report(ours, measure_peer(folder, requests))


if __name__ == "__main__":
    main()
