"""How a command fails: the reason on standard error, and with --json as its document too."""

import sys
from typing import TYPE_CHECKING, Any

import typer
from typer.core import TyperGroup

from app.cli.output import print_json
from models.errors import ConvergenceError, InputError, ModelFileError, OptionError, PsacastError

if TYPE_CHECKING:
    from app.prediction.notices import Error

_CODES = {
    typer.BadParameter: "invalid_option",
    ModelFileError: "invalid_model",
    InputError: "invalid_input",
    ConvergenceError: "poor_convergence",
    PsacastError: "failed",
}


class Commands(TyperGroup):
    """Bad input exits with status 2, and any other expected failure with 1."""

    def invoke(self, ctx: Any) -> Any:
        """Run the chosen command."""
        as_json = "--json" in ctx.args
        try:
            return super().invoke(ctx)
        except (PsacastError, typer.BadParameter) as error:
            if as_json:
                print_json(errors_document(error))
            if isinstance(error, typer.BadParameter):
                raise
            print(error, file=sys.stderr)
            raise typer.Exit(2 if isinstance(error, InputError) else 1) from None


def errors_document(error: PsacastError | typer.BadParameter) -> dict[str, Any]:
    """Give a failure in the shape of the API's refusals."""
    return {"errors": [entry.model_dump(mode="json") for entry in _errors(error)]}


def _errors(error: PsacastError | typer.BadParameter) -> "list[Error]":
    from app.prediction.notices import Error, RefusalError
    from app.reading.problems import MOST_SHOWN, BadFileError

    if isinstance(error, RefusalError):
        return error.errors
    if isinstance(error, BadFileError):
        return [
            Error(code="invalid_file", field=problem.column, message=str(problem))
            for problem in error.problems[:MOST_SHOWN]
        ]
    if isinstance(error, OptionError):
        return [Error(code="invalid_option", field=error.option, message=str(error))]
    code = next(code for kind, code in _CODES.items() if isinstance(error, kind))
    if isinstance(error, typer.BadParameter):
        option = error.param.opts[0] if error.param else None
        return [Error(code=code, field=option, message=error.format_message())]
    return [Error(code=code, field=None, message=str(error))]
