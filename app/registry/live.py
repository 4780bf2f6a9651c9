"""One worker's copy of the registry, from which it answers without waiting for the database."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache

from app.prediction.catalogue import Catalogue
from app.prediction.served import ServedModel
from app.reading.model import read_model
from app.registry import store, tokens
from app.registry.database import Database
from app.registry.errors import UnavailableError
from app.settings import Settings
from models.errors import ModelFileError
from models.joint import file

POLL_SECONDS = 0.5
_STALLED_SECONDS = 5
_KEPT_LOADED = 8

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Snapshot:
    """What the database last said. It is replaced whole, so a request never sees half a change."""

    catalogue: Catalogue | None = None
    """None unless every active model is loaded."""
    pinnable: Mapping[str, str] = field(default_factory=dict)
    """The file of each model that was once active and is not withdrawn."""
    tokens: frozenset[str] | None = None
    """The digests of the tokens in force, once they have been read."""
    database_up: bool = False
    problem: str | None = None


class Live:
    """Follows the database. With a model file in the settings, it follows only the tokens."""

    def __init__(self, settings: Settings, report: Callable[["Live"], None]) -> None:
        self.settings = settings
        self.database = Database(settings.database_url)
        self.fixed = ServedModel(read_model(settings.model)) if settings.model else None
        self.snapshot = Snapshot(Catalogue((self.fixed,)) if self.fixed else None)
        self.load = lru_cache(_KEPT_LOADED)(self._load)
        self._report = report
        self._to_seed = settings.seed_reference_model
        self._active: dict[str, ServedModel] = {}
        self._lock = threading.Lock()
        self._last_read = float("-inf")
        self.refresh()

    @property
    def ready(self) -> bool:
        """Tell whether this worker can answer predictions."""
        knows_callers = self.snapshot.tokens is not None or not self.settings.require_client_token
        return self.snapshot.catalogue is not None and knows_callers

    @property
    def database_up(self) -> bool:
        """Tell whether the database answers. A frozen one gives no error, only silence."""
        stalled = self._lock.locked() and time.monotonic() - self._last_read > _STALLED_SECONDS
        return self.snapshot.database_up and not stalled

    def refresh(self) -> None:
        """Take in every change made before this call. Callers that overlap share one reading."""
        asked = time.monotonic()
        if self._lock.acquire(timeout=_STALLED_SECONDS):
            try:
                if self._last_read <= asked:
                    self._update()
            finally:
                self._lock.release()

    @contextmanager
    def following(self) -> Iterator[None]:
        """Keep refreshing in the background."""
        stop = threading.Event()

        def follow() -> None:
            while not stop.wait(POLL_SECONDS):
                try:
                    self.refresh()
                except Exception:
                    # This worker can no longer tell which model is active.
                    self.snapshot = Snapshot(self.snapshot.catalogue if self.fixed else None)
                    self._report(self)
                    log.exception("The registry could not be read.")

        follower = threading.Thread(target=follow, name="registry", daemon=True)
        follower.start()
        try:
            yield
        finally:
            stop.set()
            follower.join(1)
            self.database.engine.dispose()

    def _update(self) -> None:
        self._last_read, before = time.monotonic(), self.snapshot
        try:
            self.snapshot = self._read()
        except UnavailableError as error:
            self.snapshot = replace(before, database_up=False, problem=str(error))
        _log_changes(before, self.snapshot)
        self._report(self)

    def _load(self, digest: str) -> ServedModel:
        return ServedModel(file.from_bytes(store.content(self.database, digest)))

    def _read(self) -> Snapshot:
        digests = frozenset(token.digest for token in tokens.in_force(self.database))
        if self.fixed:
            return Snapshot(self.snapshot.catalogue, {}, digests, database_up=True)
        # Only once: a database that is empty under a running worker has been lost.
        if self._to_seed:
            store.seed(self.database)
            self._to_seed = False
        entries = store.entries(self.database)
        pinnable = {entry.id: entry.served_file for entry in entries if entry.served_file}
        known = Snapshot(None, pinnable, digests, database_up=True)
        files = [pinnable[entry.id] for entry in entries if entry.status == "active"]
        if not files:
            return replace(known, problem="No model is active.")
        try:
            self._active = {name: self._active.get(name) or self.load(name) for name in files}
        except ModelFileError as error:
            return replace(known, problem=f"An active model cannot be loaded. {error}")
        return replace(known, catalogue=Catalogue(tuple(self._active.values())))


def _log_changes(before: Snapshot, after: Snapshot) -> None:
    if after.problem and after.problem != before.problem:
        log.error(after.problem)
    elif before.problem and not after.problem:
        log.info("The registry can be read again.")
    if after.catalogue and after.catalogue != before.catalogue:
        log.info("Serving %s", after.catalogue.ids)
