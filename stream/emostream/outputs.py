"""Writing files without ever losing one."""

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
