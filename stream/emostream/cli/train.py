"""`emostream train`."""

from pathlib import Path
from typing import Annotated

import typer

from emostream.cli import options
from emostream.cli.running import log
from emostream.errors import needs_extra


def train(
    source: options.Dataset,
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")],
    recipe: Annotated[
        str,
        typer.Option(
            help="default, frft-lstm, subband-svm, phase-space-svm, or a .toml file.",
            metavar="NAME|FILE",
        ),
    ] = "default",
    parent: Annotated[
        str | None,
        typer.Option(help="What the default recipe goes on from, such as open.", metavar="MODEL"),
    ] = None,
    mix_speakers: Annotated[
        bool, typer.Option("--mix-speakers", help="Validate on voices that it also learns from.")
    ] = False,
    cache: options.Cache = None,
) -> None:
    """Train a model on your own labelled recordings. An interrupted run resumes."""
    with needs_extra("train"):
        from emostream_train.train import train as run

    model = run(
        source, output, recipe=recipe, parent=parent, mix_speakers=mix_speakers, cache=cache
    )
    log.info("%s", model.info.terms)
    log.info("saved; use it with --model %s", output)
