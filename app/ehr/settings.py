"""The settings of the EHR interfaces, read from `PSACAST_*` environment variables."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator
from pydantic_settings import NoDecode

from app.settings import FromEnvironment


class EhrSettings(FromEnvironment):
    """Who may call, and from where."""

    cds_issuers: Path | None = None
    """A JSON file that maps each trusted `iss` to its JWK Set."""
    cds_base_url: str | None = Field(default=None, pattern=r"^https?://[^/]")
    """The address that clients put before `/cds-services`, and so in a JWT's `aud`."""
    cors_origins: Annotated[list[str], NoDecode] = Field(default_factory=list)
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
