"""`psacast serve`."""

import os
import socket
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from models.errors import PsacastError


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="Processes; about one for each core.")] = 1,
    model: Annotated[
        Path | None, typer.Option(help="Serve only this file. Default: the active models.")
    ] = None,
) -> None:
    """Serve the calculator, the API and the admin pages."""
    import uvicorn

    from app.operations import logs
    from app.registry.database import locate
    from app.settings import Settings

    if model:
        os.environ["PSACAST_MODEL"] = str(model.resolve())
    settings = Settings.read()
    # What no worker could start with is refused here, once and in plain words.
    locate(settings.database_url)
    _check_free(host, port)
    if settings.model:
        from app.reading.model import read_model

        read_model(settings.model)
    if any(name.upper().startswith(("PSACAST_CDS_", "PSACAST_CORS_")) for name in os.environ):
        from app.ehr.hooks.trust import Trust
        from app.ehr.settings import EhrSettings

        Trust.of(EhrSettings.read())
    with ExitStack() as stack:
        if workers > 1:
            folder = stack.enter_context(TemporaryDirectory(prefix="psacast-metrics-"))
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        uvicorn.run(
            "app.service:create_app",
            factory=True,
            host=host,
            port=port,
            workers=workers,
            ws="none",
            access_log=False,
            server_header=False,
            log_config=logs.configuration(settings.log_level),
            timeout_graceful_shutdown=20,
            timeout_worker_healthcheck=30,
        )


def _check_free(host: str, port: int) -> None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        message = f"Cannot listen: {error.strerror}. Give another --port or --host."
        raise PsacastError(message) from None
