"""The exceptions that emostream raises. Each message says what is wrong and what to do."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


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


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import into advice."""
    try:
        yield
    except ImportError as error:
        raise MissingExtraError(
            f"this needs the '{extra}' extra ({error.name} is not installed): "
            f'run pip install ".[{extra}]" in the emostream folder'
        ) from error


@contextmanager
def reported_to(on_error: Callable[[AudioError], None] | None) -> Iterator[None]:
    """Hand over a recording's error instead of raising it, so that a batch goes on."""
    try:
        yield
    except AudioError as error:
        if on_error is None:
            raise
        on_error(error)
