"""`emostream features`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

import emostream
from emostream.cli import options


def features(
    source: Annotated[str, typer.Argument(help="A file, or - for standard input.", metavar="FILE")],
    feature_set: Annotated[
        Literal["mfcc", "phase-space", "subband", "prosody"],
        typer.Option("--set", help="Which features."),
    ] = "mfcc",
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help=".csv or .npz; without it, CSV is printed."),
    ] = None,
    model: Annotated[
        str | None, typer.Option(help="Use this sub-band model's learned edges.", metavar="FILE")
    ] = None,
    raw_format: options.RawFormat = None,
    raw_rate: options.RawRate = None,
    raw_channels: options.RawChannels = 1,
) -> None:
    """Write a recording's features, one row per window."""
    from emostream.audio.files import read_mono
    from emostream.features.tables import stream_table
    from emostream.outputs import check_output
    from emostream.views.feature_files import write_csv, write_table

    subbands = None
    if model:
        subbands = emostream.Model(model).info.subbands
        if feature_set != "subband" or subbands is None:
            raise typer.BadParameter("goes with --set subband, and a subband-svm model")
    audio = read_mono(source, options.raw(raw_format, raw_rate, raw_channels))
    table = stream_table(audio, feature_set, subbands)
    if output is None:
        write_csv(table, sys.stdout.buffer)
        sys.stdout.flush()
    else:
        check_output(output, [source])
        write_table(table, output)
