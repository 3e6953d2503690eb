"""`emostream analyze`."""

from pathlib import Path
from typing import Annotated

import typer

import emostream
from emostream.cli.running import log
from emostream.outputs import check_output, unused_name


def analyze(
    source: Annotated[str, typer.Argument(help="A recording.", metavar="FILE")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help=".png, .svg or .pdf.")
    ] = None,
    at: Annotated[
        float | None, typer.Option(help="Where to look; the loudest moment.", metavar="SECONDS")
    ] = None,
) -> None:
    """Draw a moment's checks for chaos, its C-C curves and its FrFT at several orders."""
    output = output or unused_name(f"{Path(source).stem}-analysis", ".png")
    check_output(output, [source])
    emostream.analyze(source, output, at)
    log.info("wrote %s", output)
