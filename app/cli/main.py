"""The `psacast` command."""

import gc
from typing import Annotated

import typer

from app.cli import (
    check,
    dose_delay,
    fit,
    hazard,
    import_posterior,
    predict,
    recalibrate,
    regimes,
    salvage_effect,
    serve,
    simulate,
    token,
    validate,
)
from app.cli.failure import Commands

cli = typer.Typer(
    cls=Commands,
    help="PSA forecasts and recurrence risk after radiotherapy for prostate cancer.",
    epilog="A first model: simulate, check, fit, validate, then serve or predict.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"psacast {version('psacast')}")
        raise typer.Exit


@cli.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the release.")
    ] = False,
) -> None:
    pass


for command in (
    serve.serve,
    predict.predict,
    simulate.simulate,
    check.check,
    fit.fit,
    import_posterior.import_posterior,
    regimes.regimes,
    validate.validate,
    recalibrate.recalibrate,
    salvage_effect.salvage_effect,
    hazard.hazard,
    dose_delay.dose_delay,
):
    cli.command(short_help=command.__doc__)(command)  # Or the list of commands cuts it short.
cli.add_typer(token.commands, name="token")


def main() -> None:
    """Run a command."""
    # Collecting garbage among the libraries, as they load and at exit, slows a short command.
    gc.set_threshold(50_000)
    try:
        cli()
    finally:
        gc.freeze()
