"""`psacast token`."""

import getpass
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.cli.options import AsJson
from app.cli.output import print_json, print_table, say

if TYPE_CHECKING:
    from app.registry.database import Database

commands = typer.Typer(help="Make, list and revoke access tokens.", no_args_is_help=True)
Name = Annotated[str, typer.Argument(help="Who or what holds it. The audit log shows this.")]


@commands.command()
def create(
    name: Name,
    role: Annotated[
        Literal["admin", "client"],
        typer.Option(help="An admin manages models; a client only asks for predictions."),
    ],
    as_json: AsJson = False,
) -> None:
    """Make a token and print it, this once."""
    from app.registry import tokens

    secret = tokens.create(_database(), name, role, _actor())
    say(f"This is the {role} token for {name}. Keep it safe: it cannot be shown again.")
    if as_json:
        print_json({"name": name, "role": role, "token": secret})
    else:
        print(secret)


@commands.command("list")
def list_tokens(as_json: AsJson = False) -> None:
    """List the tokens' names, with no secrets."""
    from app.registry import tokens

    found = tokens.every(_database())
    if as_json:
        print_json({"tokens": [t.model_dump(mode="json", exclude={"digest"}) for t in found]})
        return
    print_table(
        ["Name", "Role", "Made", "Revoked"],
        (
            (
                t.name,
                t.role,
                *(f"{at:%Y-%m-%d}" if at else "" for at in (t.created_at, t.revoked_at)),
            )
            for t in found
        ),
    )


@commands.command()
def revoke(name: Name, as_json: AsJson = False) -> None:
    """End a token and its admin sessions."""
    from app.registry import tokens

    tokens.revoke(_database(), name, _actor())
    if as_json:
        print_json({"name": name, "revoked": True})
    else:
        print(f"Revoked the token for {name}.")


def _database() -> "Database":
    from app.registry.database import Database
    from app.settings import Settings

    database = Database(Settings.read().database_url)
    # Another user or shell may have another database than the service's.
    say(f"Database: {database.name}")
    return database


def _actor() -> str:
    try:
        return f"(command line: {getpass.getuser()})"
    except (KeyError, OSError):  # A container may run under a user id that has no name.
        return "(command line)"
