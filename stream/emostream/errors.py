"""The exceptions that emostream raises. Each message says what is wrong and what to do."""


class EmostreamError(Exception):
    """Base of every error that emostream raises on purpose."""


class AudioError(EmostreamError, ValueError):
    """A recording or an array of samples cannot be used."""


class DeviceError(EmostreamError):
    """A microphone cannot be found or opened."""


class ModelError(EmostreamError):
    """A model or a profile is missing, damaged or made for something else."""


class NetworkError(EmostreamError):
    """An address cannot be used."""


class OutputError(EmostreamError):
    """A result cannot be written where it was asked for."""


class DataError(EmostreamError):
    """Training data or a recipe cannot be used."""


class MissingExtraError(EmostreamError):
    """A feature needs packages that the plain install leaves out."""

    def __init__(self, extra: str, cause: ImportError) -> None:
        super().__init__(
            f"this needs the '{extra}' extra ({cause.name} is not installed): "
            f'run pip install ".[{extra}]" in the emostream folder'
        )
