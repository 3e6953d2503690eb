"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from emostream.recognition.options import Options

Device = Annotated[
    str | None, typer.Option(help="The microphone: a number, or part of a name.", metavar="NAME")
]
Model = Annotated[str, typer.Option(help="default, open, or a model file.", metavar="NAME|FILE")]
Profile = Annotated[Path | None, typer.Option(help="A speaker's profile.", metavar="FILE")]
Refine = Annotated[
    bool, typer.Option("--refine", help="Revise each utterance with a pretrained encoder.")
]
Encoder = Annotated[
    str | None,
    typer.Option(help="Refine, with the encoder from this folder or hub name.", metavar="SOURCE"),
]
Publish = Annotated[str, typer.Option(help="Where to publish the events.", metavar="ADDRESS")]
Insecure = Annotated[
    bool, typer.Option("--insecure", help="Allow an address that other machines can read.")
]
WaitForSubscriber = Annotated[
    bool,
    typer.Option("--wait-for-subscriber", help="Start once there is a subscriber; drop nothing."),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON lines, on a terminal too.")]


def recognition(model: str, profile: Path | None, refine: bool, encoder: str | None) -> "Options":
    """Return the library's options for the command line's."""
    return {"model": model, "profile": profile, "refine": encoder or refine}
