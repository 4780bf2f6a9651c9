"""Running the real `psacast` command, and a real server on loopback."""

import http.client
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

PSACAST = Path(sys.executable).with_name("psacast")
ROOT = Path(__file__).parents[2]


def psacast(*args, status=0, env=None, program=PSACAST, cwd=None):
    """Run a command to its end and check its exit status."""
    done = subprocess.run(
        [program, *map(str, args)],
        capture_output=True,
        text=True,
        env=os.environ | (env or {}),
        cwd=cwd,
        check=False,
    )
    assert done.returncode == status, done.stderr
    return done


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(*args, **options):
    """Run `psacast serve` from an empty folder, and yield its address once it is ready."""
    with server(*args, **options) as (_, url):
        yield url


@contextmanager
def server(*args, env=None, program=PSACAST, log=None, until="/readyz"):
    """Yield the process too. Unless `env` names a database, it has a new one of its own."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    with tempfile.TemporaryDirectory() as folder:
        log = log or Path(folder, "log")
        own = {"PSACAST_DATABASE_URL": f"sqlite:///{folder}/psacast.sqlite3", "TMPDIR": folder}
        with log.open("w") as output:
            process = subprocess.Popen(
                [program, "serve", "--port", str(port), *map(str, args)],
                stdout=output,
                stderr=output,
                env=os.environ | own | (env or {}),
                cwd=folder,
            )
        try:
            deadline = time.monotonic() + 120
            while not _answers(port, until):
                assert process.poll() is None, log.read_text()
                assert time.monotonic() < deadline, log.read_text()
                time.sleep(0.05)
            yield process, url
        finally:
            process.terminate()
            process.wait(30)


def eventually(condition, seconds=20):
    """Wait until a function gives something true, and give that."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return result


def _answers(port, path):
    """Ask without HTTPX, whose every new client loads the certificates and slows the start."""
    try:
        with closing(http.client.HTTPConnection("127.0.0.1", port, 5)) as connection:
            connection.request("GET", path)
            return connection.getresponse().status == 200
    except (OSError, http.client.HTTPException):
        return False
