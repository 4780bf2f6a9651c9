"""The base of every record that is stored as JSON."""

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    """Frozen, checked when built, and closed to unknown fields and non-finite numbers."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
