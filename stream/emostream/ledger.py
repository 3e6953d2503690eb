"""A table that is saved recording by recording, so that a rerun skips what is done.

Beside the table lies a hidden journal, with a line for each recording's bytes. A checksum tells
whether they are still there. A new table grows in place; one that was finished stays until its
successor is finished too.
"""

import os
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO, Self

import msgspec

_FINISHED = b"finished\n"
_BLOCK_BYTES = 1 << 20


class Entry(msgspec.Struct, frozen=True, array_like=True):
    """A recording's part of the table."""

    key: str
    start: int
    end: int
    checksum: int
    error: str | None


def _journal(table: Path) -> Path:
    return table.with_name(f".{table.name.lstrip('.')}.done")


def _blocks(file: BinaryIO, entry: Entry) -> Iterator[bytes]:
    file.seek(entry.start)
    for at in range(entry.start, entry.end, _BLOCK_BYTES):
        yield file.read(min(_BLOCK_BYTES, entry.end - at))


def _read(table: Path) -> tuple[list[Entry], bool]:
    """Return the entries up to the first that no longer holds, and whether all may grow on."""
    entries: list[Entry] = []
    with suppress(FileNotFoundError), table.open("rb") as file, _journal(table).open("rb") as lines:
        for line in lines:
            try:
                entry = msgspec.json.decode(line, type=Entry)
            except (ValueError, msgspec.MsgspecError):
                return entries, line != _FINISHED
            checksum = 0
            if not 0 <= entry.start <= entry.end <= os.fstat(file.fileno()).st_size:
                return entries, False
            for block in _blocks(file, entry):
                checksum = zlib.crc32(block, checksum)
            if checksum != entry.checksum:
                return entries, False
            entries.append(entry)
    return entries, True


class Ledger:
    """`keys` name the parts in order, the header first. Give each to `reuse` or else to `write`."""

    def __init__(self, path: Path, keys: Sequence[str]) -> None:
        old, growing = _read(path)
        continued = growing and len(old) > 1 and [entry.key for entry in old] == keys[: len(old)]
        self._path = self._working = path
        self._reusable: dict[str, Entry] = {}
        self.kept = old if continued else []
        """The parts that an interrupted run has left, failures included."""
        if path.exists() and not continued:
            self._working = path.with_name(f".{path.name}.partial")
            self._reusable = {entry.key: entry for entry in old if not entry.error}
            for entry, key in zip(_read(self._working)[0], keys, strict=False):
                if entry.key != key:
                    break
                self.kept.append(entry)
        self._end = self.kept[-1].end if self.kept else 0
        with ExitStack() as stack:
            self._file = stack.enter_context(self._working.open("ab", buffering=_BLOCK_BYTES))
            self._file.truncate(self._end)
            self._lines = stack.enter_context(_journal(self._working).open("wb"))
            self._lines.write(msgspec.json.Encoder().encode_lines(self.kept))
            self._lines.flush()
            self._resources = stack.pop_all()

    def has(self, key: str) -> bool:
        """Return whether the earlier table holds this part."""
        return key in self._reusable

    def reuse(self, key: str) -> None:
        """Copy a part from the earlier table."""
        with self._path.open("rb") as file:
            self.write(key, _blocks(file, self._reusable[key]))

    def write(self, key: str, blocks: Iterable[bytes], error: str | None = None) -> None:
        """Add a part whole, or not at all."""
        end, checksum = self._end, 0
        try:
            for block in blocks:
                end, checksum = end + self._file.write(block), zlib.crc32(block, checksum)
            self._file.flush()
        except BaseException:
            with suppress(OSError):
                self._file.flush()
            os.truncate(self._working, self._end)
            raise
        self._lines.write(msgspec.json.encode(Entry(key, self._end, end, checksum, error)) + b"\n")
        self._lines.flush()
        self._end = end

    def finish(self) -> None:
        """Put the table in its place."""
        self._lines.write(_FINISHED)
        self._resources.close()
        self._working.replace(self._path)
        _journal(self._working).replace(_journal(self._path))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        with suppress(OSError):  # On a full disk, closing fails as the write did.
            self._resources.close()
        if kind and self._working.exists():
            os.truncate(self._working, self._end)
