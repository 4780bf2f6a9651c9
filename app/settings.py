"""The service's settings, read from `PSACAST_*` environment variables."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from models.errors import InputError


class FromEnvironment(BaseSettings):
    """Settings whose fields are `PSACAST_*` variables."""

    model_config = SettingsConfigDict(env_prefix="PSACAST_", env_ignore_empty=True, frozen=True)

    @classmethod
    def read(cls) -> Self:
        """Read the environment, or raise `InputError` naming each variable that is wrong."""
        try:
            return cls()
        except ValidationError as error:
            problems = (
                "".join(f"PSACAST_{str(name).upper()}: " for name in problem["loc"])
                + problem["msg"].removeprefix("Value error, ")
                for problem in error.errors()
            )
            raise InputError(".\n".join(problems) + ".") from None


class Settings(FromEnvironment):
    """How one deployment is set up."""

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
