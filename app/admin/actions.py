"""What an admin can do. The pages and the API are two ways to ask for it."""

from collections.abc import Callable

from fastapi import Response

from app.registry import comparison, store
from app.registry.database import Database
from app.registry.errors import ConflictError
from app.registry.live import Live
from app.registry.store import Entry
from app.registry.vetting import vet

FIXED = (
    "This server was started with --model or PSACAST_MODEL, so it serves that file and no other. "
    "Restart it without, to choose models here."
)


def upload(live: Live, content: bytes, actor: str) -> Entry:
    """Vet a file and store it."""
    return store.add(live.database, content, vet(content), actor)


def compare(live: Live, entry: Entry) -> comparison.Comparison:
    """Set the file that activation would serve beside the model that is served now."""
    live.refresh()
    candidate, catalogue = live.load(entry.file), live.snapshot.catalogue
    active = catalogue.of(candidate.header.population) if catalogue else None
    return comparison.compare(candidate, active)


def activate(live: Live, model_id: str, actor: str) -> Entry:
    """Activate a model."""
    return _choose(store.activate, live, model_id, actor)


def withdraw(live: Live, model_id: str, actor: str) -> Entry:
    """Withdraw a model."""
    return _choose(store.withdraw, live, model_id, actor)


def _choose(
    change: Callable[[Database, str, str], Entry], live: Live, model_id: str, actor: str
) -> Entry:
    """Change what is served. This worker switches at once, and the others at their next poll."""
    if live.fixed:
        raise ConflictError(FIXED)
    entry = change(live.database, model_id, actor)
    live.refresh()
    return entry


def download(live: Live, model_id: str) -> Response:
    """Send a model's file as it was uploaded."""
    entry = store.entry(live.database, model_id)
    return Response(
        store.content(live.database, entry.file),
        media_type="application/octet-stream",
        headers={"Content-Disposition": f'attachment; filename="{entry.id}.safetensors"'},
    )
