"""`emostream features`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer


def features(
    source: Annotated[str, typer.Argument(help="A file, or - for standard input.", metavar="FILE")],
    feature_set: Annotated[
        Literal["mfcc", "phase-space"], typer.Option("--set", help="Which features.")
    ] = "mfcc",
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help=".csv or .npz; without it, CSV is printed."),
    ] = None,
) -> None:
    """Write a recording's features, one row per window."""
    from emostream.audio.files import read_mono
    from emostream.features.tables import stream_table
    from emostream.outputs import check_output
    from emostream.views.feature_files import write_csv, write_table

    table = stream_table(read_mono(source), feature_set)
    if output is None:
        write_csv(table, sys.stdout.buffer)
        sys.stdout.flush()
    else:
        check_output(output, [source])
        write_table(table, output)
