"""A training table, as spreadsheets save it."""

import csv
import functools
import io
import itertools
import os
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path, PureWindowsPath

from emostream.errors import DataError
from emostream_train.corpora import Clip

MAX_TABLE_BYTES = 50_000_000
_TITLE_ROWS = 50
_COLUMNS = ("path", "emotion", "speaker", "split")
_SPLITS = {"": "", "train": "train", "test": "test"} | dict.fromkeys(
    ("dev", "val", "valid", "validation"), "dev"
)


def tidy(text: str) -> str:
    """Return a label or a name without the differences that people do not see or mean."""
    return " ".join(unicodedata.normalize("NFKC", text).lower().split())


def read_table(table: Path) -> list[Clip]:
    """Return a clip for each row. Its file may not exist."""
    clips, listing = [], functools.cache(_listing)
    for line, row in _rows(table):
        for column in ("path", "emotion"):
            if not row[column]:
                raise DataError(f"{table}, line {line}: the {column} is empty")
        split = _SPLITS.get(tidy(row["split"]))
        if split is None:
            raise DataError(f"{table}, line {line}: the split must be train, dev or test")
        path = _locate(row["path"], table.parent, listing)
        label = tidy(row["emotion"]).rstrip(".") or row["emotion"]
        clips.append(Clip(path, "", tidy(row["speaker"]), "", label, split))
    return clips


def _text(table: Path) -> str:
    if table.stat().st_size > MAX_TABLE_BYTES:
        raise DataError(f"{table}: larger than the 50 MB that a table may be")
    try:
        return table.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise DataError(f"{table}: its encoding is not UTF-8; save it as 'CSV UTF-8'") from None


def _rows(table: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """The header is the first row that names both columns, under any of the usual delimiters."""
    text = _text(table)
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        try:
            headers = (list(map(tidy, row)) for row in itertools.islice(reader, _TITLE_ROWS))
            header = next((row for row in headers if {"path", "emotion"} <= set(row)), None)
            if header is None:
                continue
            if twice := [name for name in _COLUMNS if header.count(name) > 1]:
                raise DataError(f"{table}: it has two columns called {twice[0]}")
            for cells in ([cell.strip() for cell in row] for row in reader):
                if any(cells[len(header) :]) or any("\n" in cell for cell in cells[:1]):
                    raise DataError(
                        f"{table}, line {reader.line_num}: its cells do not match the header;"
                        f" look for a stray quote or {delimiter!r}"
                    )
                if any(cells) and list(map(tidy, cells)) != header:
                    row = dict(zip(header, cells, strict=False))
                    yield reader.line_num, {name: row.get(name, "") for name in _COLUMNS}
        except csv.Error as error:
            raise DataError(f"{table}, line {reader.line_num}: not CSV ({error})") from None
        return
    raise DataError(f"{table}: no header row names the columns path and emotion")


def _listing(folder: Path) -> dict[str, str | None]:
    """Return a folder's names by their tidy form; None where two share it."""
    names: dict[str, str | None] = {}
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        names[tidy(name)] = None if tidy(name) in names else name
    return names


def _locate(written: str, folder: Path, listing: Callable[[Path], dict[str, str | None]]) -> Path:
    """Find a file as Windows would. One on a drive that is not here is sought beside the table."""
    if os.path.isfile(folder / written):
        return Path(os.path.normpath(folder / written))
    windows = PureWindowsPath(written)
    tails = range(1, len(windows.parts)) if windows.drive else [0]
    for parts in (windows.parts[first:] for first in tails):
        path = folder
        for part in parts:
            path /= listing(path).get(tidy(part)) or part.replace("\\", "/")
        if os.path.isfile(path):
            return Path(os.path.normpath(path))
    return folder / written
