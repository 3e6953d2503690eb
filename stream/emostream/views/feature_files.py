"""Feature tables as CSV or NumPy files."""

import itertools
import tempfile
from pathlib import Path
from typing import BinaryIO
from zipfile import ZipFile

import msgspec
import numpy as np

from emostream.errors import OutputError
from emostream.features.tables import Table
from emostream.outputs import replacing

_DIGITS = 7
_BATCH_BLOCKS = 16


def write_table(table: Table, path: Path) -> None:
    """Write `.csv` or `.npz`, by the suffix."""
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".npz"):
        raise OutputError(f"{path}: a feature table's name must end in .csv or .npz")
    with replacing(path) as file:
        (write_csv if suffix == ".csv" else _write_npz)(table, file)


def write_csv(table: Table, file: BinaryIO) -> None:
    """Write the rows as they come, with the seven digits that the features have."""
    header = ",".join(table.columns).encode() + b"\n"
    for rows in table.blocks:
        file.write(header)  # Not before the recording has proved readable.
        header = b""
        if len(rows):
            values = rows[:, 1:]
            scale = 10 ** (_DIGITS - np.ceil(np.log10(np.maximum(np.abs(values), 1e-15))))
            values[:] = np.rint(values * scale) / scale
            # A JSON encoder prints numbers many times faster than string formatting does.
            file.write(msgspec.json.encode(rows.tolist())[2:-2].replace(b"],[", b"\n") + b"\n")


def _write_npz(table: Table, file: BinaryIO) -> None:
    """The file holds one column after another, so the rows wait on disk, in transposed batches."""
    counts: list[int] = []
    with tempfile.TemporaryFile(dir=Path(file.name).parent) as spool, ZipFile(file, "w") as archive:
        while blocks := list(itertools.islice(table.blocks, _BATCH_BLOCKS)):
            rows = np.concatenate(blocks)
            spool.write(rows.T.tobytes())
            counts.append(len(rows))
        for number, name in enumerate(table.columns):
            kind, first = "<f4" if number else "<f8", 0
            header = {"descr": kind, "fortran_order": False, "shape": (sum(counts),)}
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array_header_1_0(member, header)
                for count in counts:
                    spool.seek(8 * (first * len(table.columns) + number * count))
                    member.write(np.frombuffer(spool.read(8 * count)).astype(kind).tobytes())
                    first += count
