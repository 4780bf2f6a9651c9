"""Real databases for tests: a SQLite file, and a PostgreSQL server of their own on loopback."""

import os
import shutil
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg

from tests.support.programs import require
from tests.support.running import free_port


class Postgres:
    """A server in a folder. PostgreSQL refuses to run as root, so root runs it as nobody."""

    def __init__(self, folder):
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        path = os.pathsep.join([*map(str, debian), os.environ["PATH"]])
        self.programs = Path(require("pg_ctl", path)).parent
        self.folder, self.port = folder, free_port()
        self.user = "nobody" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(folder, self.user)
        self.run("initdb", "-D", "data", "-U", "psacast", "-A", "trust", "-E", "UTF8", "--no-sync")

    def run(self, program, *args):
        done = subprocess.run(
            [self.programs / program, *args],
            cwd=self.folder,
            user=self.user,
            env={"LC_ALL": "C"},
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stderr

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k '' -F"
        self.run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", options)

    def stop(self):
        self.run("pg_ctl", "stop", "-D", "data", "-m", "fast")

    @property
    def url(self):
        return f"postgresql://psacast@127.0.0.1:{self.port}/postgres"


@contextmanager
def postgres():
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(folder)
        server.start()
        try:
            yield server
        finally:
            server.stop()


class PostgresDatabase:
    """A schema of its own, which is far quicker to make and remove than a database."""

    def __init__(self, server):
        self.server, name = server, f"test_{uuid.uuid4().hex}"
        with psycopg.connect(server.url, autocommit=True) as connection:
            connection.execute(f"CREATE SCHEMA {name}")
        self.url = f"{server.url}?options=-csearch_path%3D{name}"

    @contextmanager
    def away(self):
        self.server.stop()
        try:
            yield
        finally:
            self.server.start()


class SqliteDatabase:
    def __init__(self, folder):
        self.file = folder / "data" / "psacast.sqlite3"
        self.url = f"sqlite:///{self.file}"

    @contextmanager
    def away(self):
        """Lose the folder, as when a volume is unmounted, with nothing able to take its place."""
        folder = self.file.parent
        moved = folder.rename(folder.with_name("moved"))
        folder.touch()
        try:
            yield
        finally:
            folder.unlink()
            moved.rename(folder)
