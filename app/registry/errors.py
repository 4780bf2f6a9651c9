"""The ways in which a request to the registry can fail."""

from models.errors import InputError, PsacastError


class UnavailableError(PsacastError):
    """The database cannot be used just now. The message is for the operator, not for callers."""


class NotFoundError(InputError):
    """Nothing has that id or name."""


class ConflictError(InputError):
    """The change does not fit what is there."""
