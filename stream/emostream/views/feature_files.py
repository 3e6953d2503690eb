"""Feature tables as CSV or NumPy files."""

from pathlib import Path
from typing import BinaryIO

import msgspec
import numpy as np

from emostream.errors import OutputError
from emostream.features.tables import Table
from emostream.outputs import replacing

_DIGITS = 7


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
    times, values = [], []
    for rows in table.blocks:
        times.append(rows[:, 0].copy())
        values.append(rows[:, 1:].T.astype(np.float32))
    columns = dict(zip(table.columns[1:], np.hstack(values), strict=True))
    np.savez(file, allow_pickle=False, t=np.hstack(times), **columns)
