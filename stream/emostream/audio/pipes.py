"""Sources that can be read only once, and that may fall silent."""

import io
import os
import select
import sys
import threading
from typing import Self

STANDARD_INPUT = "-"
_POLL_SECONDS = 0.1


def is_pipe(path: str) -> bool:
    """Return whether a source can be read only once."""
    return path == STANDARD_INPUT or (os.path.exists(path) and not os.path.isfile(path))


class Pipe:
    """It ends once `stop` is set, though its writer has stalled. Windows cannot wait like this."""

    def __init__(self, file: io.FileIO, stop: threading.Event | None) -> None:
        self._file, self._stop = file, stop
        self._interrupted = False

    def read(self, size: int) -> bytes:
        """Return what has arrived, or nothing at the end."""
        try:
            while not (self._interrupted or (self._stop and self._stop.is_set())):
                if sys.platform == "win32" or select.select([self._file], [], [], _POLL_SECONDS)[0]:
                    return self._file.read(size)
        except KeyboardInterrupt:  # PyAV would swallow it, and read again.
            self._interrupted = True
        return b""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._interrupted:
            raise KeyboardInterrupt
