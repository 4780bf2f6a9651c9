"""The settings of the EHR interfaces, read from `PSACAST_*` environment variables."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from models.errors import InputError


class EhrSettings(BaseSettings):
    """Who may call, and from where."""

    model_config = SettingsConfigDict(env_prefix="PSACAST_", env_ignore_empty=True, frozen=True)

    cds_issuers: Path | None = None
    """A JSON file that maps each trusted `iss` to its JWK Set."""
    cds_base_url: str | None = Field(default=None, pattern=r"^https?://[^/]")
    """The address that clients put before `/cds-services`, and so in a JWT's `aud`."""
    cors_origins: Annotated[list[str], NoDecode] = []
    """The web origins, separated by commas, whose pages may call `/fhir` and `/cds-services`."""

    @field_validator("cors_origins", mode="before")
    @classmethod
    def _split(cls, origins: str | list[str]) -> list[str]:
        given = origins.replace(",", " ").split() if isinstance(origins, str) else origins
        return [origin.rstrip("/") for origin in given]

    @model_validator(mode="after")
    def _audience_is_known(self) -> Self:
        if self.cds_issuers and not self.cds_base_url:
            raise ValueError("PSACAST_CDS_ISSUERS needs PSACAST_CDS_BASE_URL, to check each aud")
        return self


def read_settings() -> EhrSettings:
    """Read the environment, or raise `InputError` with the cause."""
    try:
        return EhrSettings()
    except ValidationError as error:
        first = error.errors()[0]
        names = "".join(f"PSACAST_{str(name).upper()}: " for name in first["loc"])
        raise InputError(f"{names}{first['msg'].removeprefix('Value error, ')}.") from None
