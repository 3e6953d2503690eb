"""`emostream evaluate`."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
import typer

from emostream.cli import options
from emostream.cli.running import FAILED, log, wants_json
from emostream.errors import needs_extra
from emostream.outputs import check_output, unused_name
from emostream.views.drawing import check_picture
from emostream.views.text import printable


def evaluate(
    source: options.Dataset,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The confusion matrix's picture.")
    ] = None,
    split: Annotated[
        Literal["train", "dev", "test"] | None, typer.Option(help="Only these rows of a table.")
    ] = None,
    jobs: options.Jobs = 1,
    model: options.Model = "default",
    profile: options.Profile = None,
    refine: options.Refine = False,
    encoder: options.Encoder = None,
    json: options.Json = False,
) -> None:
    """Score a model on labelled recordings, and draw its confusion matrix."""
    with needs_extra("train"):
        import numpy as np

        from emostream_train.confusion import draw_confusion
        from emostream_train.datasets import listed
        from emostream_train.evaluate import evaluate as run

    output = output or unused_name("confusion", ".png")
    check_output(output, [source, model])
    check_picture(output)
    chosen = options.recognition(model, profile, refine, encoder)
    result = run(source, split=split, jobs=jobs, **chosen)
    if wants_json(json):
        print(msgspec.json.encode(result).decode())
    else:
        print("\n".join(map(printable, result.lines())))
    title = printable(f"{Path(model).name}: UAR {result.uar:.1f}")
    draw_confusion(np.array(result.confusion), list(result.recall), title, output)
    log.info("the confusion matrix is in %s", output)
    if heard := result.heard_speakers:
        log.warning("the model has heard these speakers, which flatters it: %s", listed(heard))
    for error in result.unreadable:
        log.error("%s", error)
    if result.unreadable:
        raise typer.Exit(FAILED)
