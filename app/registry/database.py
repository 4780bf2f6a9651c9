"""Connecting to SQLite or PostgreSQL, bringing the schema up to date, and transactions."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs
import sqlalchemy as sa

from app.registry.errors import UnavailableError
from app.registry.tables import REVISION
from app.resources import MIGRATIONS
from models.errors import InputError

_WRITER_LOCK = int.from_bytes(b"psacast")
_WAIT_SECONDS = 10
# Without these, a network that drops packets holds a connection for many minutes.
_POSTGRESQL_TIMEOUTS = {
    "connect_timeout": "3",
    "tcp_user_timeout": "10000",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
}


def locate(url: str | None) -> sa.URL:
    """Read the database's address, or give the default one. The message never repeats it."""
    if url is None:
        folder = platformdirs.user_data_path("psacast", appauthor=False)
        return sa.URL.create("sqlite", database=str(folder / "psacast.sqlite3"))
    try:
        address = sa.make_url(url)
    except (sa.exc.ArgumentError, ValueError):
        address = sa.URL.create("unreadable")
    backend = address.get_backend_name()
    # An unescaped @ would put the rest of the password into the host's name, and so into the log.
    if backend in ("postgresql", "postgres") and "@" not in f"{address.host}{address.database}":
        return address.set(
            drivername="postgresql+psycopg", query={**_POSTGRESQL_TIMEOUTS, **address.query}
        )
    if backend == "sqlite" and address.database not in (None, "", ":memory:"):
        return address.set(drivername="sqlite")
    raise InputError(
        "PSACAST_DATABASE_URL must look like sqlite:////path/to/file or "
        "postgresql://user:password@host/database, with %40 for any @ in the password."
    )


class Database:
    """One database. Nothing connects until it is used, and its first use migrates it."""

    def __init__(self, url: str | None) -> None:
        address = locate(url)
        self._file = Path(address.database or "") if address.drivername == "sqlite" else None
        self.name = str(self._file.absolute() if self._file else address.set(query={}))
        """Where it is, without the password."""
        self._migrated = False
        if self._file:
            # Opening the file for each use notices at once when it is moved or restored.
            self.engine = sa.create_engine(
                address, poolclass=sa.NullPool, connect_args={"timeout": _WAIT_SECONDS}
            )
        else:
            self.engine = sa.create_engine(
                address, pool_pre_ping=True, pool_size=2, max_overflow=3, pool_timeout=_WAIT_SECONDS
            )

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """Give a connection, or raise `UnavailableError`."""
        try:
            if not self._migrated:
                self._migrate()
                self._migrated = True
            elif self._file:
                self._file.stat()  # Connecting would put an empty database in a lost one's place.
            with self.engine.connect() as connection:
                yield connection
        except (sa.exc.DBAPIError, sa.exc.TimeoutError, OSError) as error:
            cause = str(getattr(error, "orig", error)).partition("\n")[0]
            raise UnavailableError(f"The database cannot be used: {cause}") from error

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """Give a transaction that happens whole or not at all, with no other writer beside it."""
        with self.reading() as connection:
            self._lock(connection)
            yield connection
            connection.commit()

    def _lock(self, connection: sa.Connection) -> None:
        if self._file:
            connection.exec_driver_sql("PRAGMA foreign_keys = ON")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            connection.exec_driver_sql(f"SET LOCAL lock_timeout = '{_WAIT_SECONDS}s'")
            # A replica that freezes while it holds the lock must not keep it.
            connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '60s'")
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_WRITER_LOCK})")

    def _migrate(self) -> None:
        if self._file:
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self.engine.connect() as connection:
            if _revision(connection) == REVISION:
                return
        from alembic import command, config, util

        with self.engine.connect() as connection:
            self._lock(connection)
            setup = config.Config(attributes={"connection": connection})
            setup.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            try:
                command.upgrade(setup, "head")
            except util.CommandError as error:
                raise UnavailableError(
                    f"The database has schema {_revision(connection)}, which this psacast does "
                    "not know. If a newer release has used it, upgrade psacast."
                ) from error
            connection.commit()


def _revision(connection: sa.Connection) -> str | None:
    if not sa.inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
