"""The errors that psacast raises on purpose. Their messages are written for users."""


class PsacastError(Exception):
    """Base of every deliberate error."""


class InputError(PsacastError):
    """What the user supplied cannot be used."""


class OptionError(InputError):
    """An option of a command is missing or cannot be used. The message follows its name."""

    def __init__(self, option: str, message: str) -> None:
        super().__init__(f"{option} {message}")
        self.option = option


class ModelFileError(InputError):
    """The bytes are not a model that this release can serve."""


class ConvergenceError(PsacastError):
    """The sampler did not reach a posterior that can be trusted."""
