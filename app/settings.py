"""The service's settings, read from `PSACAST_*` environment variables."""

from pathlib import Path

from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    """How one deployment is set up."""

    model_config = SettingsConfigDict(env_prefix="PSACAST_", env_ignore_empty=True, frozen=True)

    model: Path | None = None
    """The model file to serve, in place of the reference model."""

    require_client_token: bool = False
    """Predict only for callers that send a token."""
