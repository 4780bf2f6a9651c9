"""The same results on one core, on forked workers, and on a two-worker Dask cluster."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest
from distributed import LocalCluster
from threadpoolctl import threadpool_info
from typer.testing import CliRunner

from app.cli.main import cli
from benchmarks.study_tables import trial_table
from models.errors import InputError, PsacastError
from models.parallel import run_each, running_on
from models.simulation.trials import simulate_trial
from tests.support.running import free_port, psacast


@pytest.fixture(scope="module")
def cluster():
    """Two workers on loopback, which start with two BLAS threads each."""
    threads = {"OPENBLAS_NUM_THREADS": "2"}
    options = dict.fromkeys(("dashboard_address", "worker_dashboard_address"), "127.0.0.1:0")
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", env=threads, **options
    ) as cluster:
        yield cluster


@pytest.fixture
def two_cores(monkeypatch):
    monkeypatch.setattr("models.forking.cpu_count", lambda: 2)


def slow_pid(item):
    time.sleep(0.03)
    return item, os.getpid(), {pool["num_threads"] for pool in threadpool_info()}


def test_quick_jobs_stay_in_this_process():
    assert set(run_each(lambda _: os.getpid(), range(100))) == {os.getpid()}


@pytest.mark.usefixtures("two_cores")
@pytest.mark.parametrize("remote", [False, True])
def test_slow_jobs_are_shared_and_come_back_in_order(cluster, remote):
    with running_on(cluster.scheduler_address if remote else None):
        items, pids, threads = zip(*run_each(slow_pid, range(29)), strict=True)
    assert items == tuple(range(29))
    assert len(set(pids) - {os.getpid()}) == 2
    assert set().union(*threads) == {1}


@pytest.mark.usefixtures("two_cores")
def test_a_killed_worker_is_an_error_and_not_a_hang():
    parent = os.getpid()

    def job(item):
        return slow_pid(item) if os.getpid() == parent else os.kill(os.getpid(), signal.SIGKILL)

    with pytest.raises(PsacastError, match="was killed"):
        run_each(job, range(20))


LONG_JOBS = """
import os, signal, time
import models.forking, models.parallel
signal.signal(signal.SIGINT, signal.default_int_handler)
models.forking.cpu_count, parent = lambda: 2, os.getpid()
def job(_):
    if os.getpid() == parent:
        return time.sleep(0.03)
    os.write(1, b".")
    time.sleep(20)
try:
    models.parallel.run_each(job, range(20))
except KeyboardInterrupt:
    pass
"""


@pytest.mark.parametrize(
    ("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)]
)
def test_stopping_a_command_stops_its_workers(send, number):
    pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
    command = subprocess.Popen([sys.executable, "-c", LONG_JOBS], start_new_session=True, **pipes)
    assert command.stdout.read(2) == b".."
    send(command.pid, number)
    try:
        # The pipes stay open for as long as any worker lives.
        assert command.communicate(timeout=10) == (b"", b"")
    except subprocess.TimeoutExpired:
        os.killpg(command.pid, signal.SIGKILL)
        raise


@pytest.mark.parametrize(
    "command",
    [
        "predict {cohort} --at 3 --out out.csv",
        "validate {cohort} --landmark 2 --horizon 5 --bootstrap 50",
        "regimes {cohort} --thresholds 5,10 --horizon 6 --bootstrap 20",
        "recalibrate {cohort} --out model --force",
        "hazard trial.csv --time months --event relapse --treatment treatment --covariates nodes "
        "--units 3 --decay 0.1 --starts 2 --bootstrap 20",
    ],
    ids=lambda command: command.split()[0],
)
def test_a_cluster_gives_the_same_result(cluster, cohort_folder, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "trial.csv").write_bytes(trial_table(simulate_trial(247, 0)))

    def result(*options):
        words = [*command.format(cohort=cohort_folder).split(), "--json", *options]
        done = CliRunner().invoke(cli, words, catch_exceptions=False)
        return json.loads(done.stdout), {path: path.read_bytes() for path in tmp_path.iterdir()}

    before = cluster.scheduler.n_tasks
    here = result()
    assert cluster.scheduler.n_tasks == before
    assert result("--scheduler", cluster.scheduler_address) == here
    assert cluster.scheduler.n_tasks > before


def test_a_scheduler_that_is_not_there_is_named(cohort_folder):
    address = f"tcp://127.0.0.1:{free_port()}"
    message = psacast("regimes", cohort_folder, "--scheduler", address, status=2).stderr
    assert f"No Dask scheduler could be reached at '{address}'" in message
    assert "Traceback" not in message


def test_without_dask_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"\.\[dask\]"), running_on("tcp://127.0.0.1:1"):
        pass
