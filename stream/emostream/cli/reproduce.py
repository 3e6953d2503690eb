"""`emostream reproduce`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from emostream.cli import options
from emostream.errors import needs_extra


def reproduce(
    paper: Annotated[Literal["frft-lstm", "phase-space", "subband"], typer.Argument()],
    data: Annotated[Path, typer.Option(help="A folder that holds the corpora.", metavar="FOLDER")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A folder for the tables and pictures.")
    ] = Path("results"),
    recipe: Annotated[
        str | None, typer.Option(help="Other settings than the paper's.", metavar="FILE")
    ] = None,
    cache: options.Cache = None,
) -> None:
    """Rerun a paper's experiments. An interrupted run resumes fold by fold."""
    with needs_extra("train"):
        from emostream_train.reproduce import reproduce as run

    for line in run(paper, data, output, recipe=recipe, cache=cache):
        print(line, flush=True)
