"""The errors that psacast raises on purpose. Their messages are written for users."""


class PsacastError(Exception):
    """Base of every deliberate error."""


class InputError(PsacastError):
    """What the user supplied cannot be used."""


class ModelFileError(InputError):
    """The bytes are not a model that this release can serve."""


class ConvergenceError(PsacastError):
    """The sampler did not reach a posterior that can be trusted."""
