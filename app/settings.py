"""The service's settings, read from `PSACAST_*` environment variables."""

from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from models.errors import InputError


class Settings(BaseSettings):
    """How one deployment is set up."""

    model_config = SettingsConfigDict(env_prefix="PSACAST_", env_ignore_empty=True, frozen=True)

    database_url: str | None = Field(default=None, repr=False)
    """A SQLAlchemy URL. Default: a SQLite file in the user's data folder."""

    model: Path | None = None
    """The one model file to serve, whatever the database holds."""

    seed_reference_model: bool = True
    """Serve this release's reference model until an admin uploads or chooses a model."""

    require_client_token: bool = False
    """Have the API predict only for callers that send a token."""

    log_level: Literal["info", "warning", "error"] = "info"
    """Above info, requests that succeed are not logged."""


def read_settings() -> Settings:
    """Read the environment, or raise `InputError` naming each variable that is wrong."""
    try:
        return Settings()
    except ValidationError as error:
        problems = (f"PSACAST_{str(p['loc'][0]).upper()}: {p['msg']}." for p in error.errors())
        raise InputError("\n".join(problems)) from None
