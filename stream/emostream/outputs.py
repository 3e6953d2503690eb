"""Writing files without ever losing one."""

import io
import itertools
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from emostream.errors import OutputError


def check_output(path: Path, inputs: Iterable[str | os.PathLike[str]] = ()) -> None:
    """Refuse, before any work is done, a path that is an input or that cannot be written."""
    if path.is_dir():
        raise OutputError(f"{path}: this is a folder; name a file")
    if not path.parent.is_dir():
        raise OutputError(f"{path}: its folder does not exist")
    if path.exists() and any(os.path.exists(other) and path.samefile(other) for other in inputs):
        raise OutputError(f"{path}: this is also an input, and would be lost; choose another name")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` only once it is complete."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    except OSError as error:
        raise OutputError(f"{path}: {error.strerror}") from None
    finally:
        if partial.exists():
            partial.unlink()


def unused_name(stem: str, suffix: str) -> Path:
    """Return a name in the current folder for an output that the user did not name."""
    names = (Path(f"{stem}{f'-{n}' * (n > 1)}{suffix}") for n in itertools.count(1))
    return next(name for name in names if not os.path.lexists(name))


@contextmanager
def creating(path: Path) -> Iterator[io.FileIO]:
    """Yield a new, unbuffered file for what cannot be made again. If it stays empty, it goes."""
    try:
        file = io.FileIO(path, "x")
    except FileExistsError:
        raise OutputError(f"{path}: it exists, and would be lost; choose another name") from None
    except OSError as error:
        raise OutputError(f"{path}: {error.strerror}") from None
    try:
        with file:
            yield file
    finally:
        if path.exists() and not path.stat().st_size:
            path.unlink()
