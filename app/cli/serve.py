"""`psacast serve`."""

import os
from typing import Annotated

import typer

from app.cli.options import ModelPath
from app.cli.output import say


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="Processes; about one for each core.")] = 1,
    model: ModelPath = None,
) -> None:
    """Serve the calculator and the API."""
    import uvicorn

    from app.reading.model import read_model
    from app.settings import Settings

    if model:
        os.environ["PSACAST_MODEL"] = str(model.resolve())
    say(f"Serving {read_model(Settings().model).header.name}")
    uvicorn.run(
        "app.service:create_app",
        factory=True,
        host=host,
        port=port,
        workers=workers,
        access_log=False,
    )
