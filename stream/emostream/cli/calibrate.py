"""`emostream calibrate`."""

from pathlib import Path
from typing import Annotated

import typer

import emostream
from emostream.cli import options
from emostream.cli.running import log
from emostream.errors import OutputError
from emostream.outputs import check_output


def calibrate(
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            help="Files or folders of ordinary speech. Without any, the microphone listens.",
            metavar="[SOURCE...]",
        ),
    ] = None,
    *,
    output: Annotated[Path, typer.Option("--output", "-o", help="The profile to write.")],
    clip: Annotated[
        list[str] | None,
        typer.Option(help="A labelled file or folder; may be repeated.", metavar="EMOTION=SOURCE"),
    ] = None,
    device: options.Device = None,
    model: options.Model = "default",
) -> None:
    """Make a speaker's profile from half a minute of their ordinary speech."""
    labelled: dict[str, list[str]] = {}
    for entry in clip or []:
        label, _, source = entry.partition("=")
        if not source:
            raise typer.BadParameter("write it like angry=clip.wav", param_hint="--clip")
        labelled.setdefault(label, []).append(source)
    check_output(
        output, [model, *(sources or []), *(s for some in labelled.values() for s in some)]
    )
    if output.exists() and not _is_profile(output):
        raise OutputError(f"{output}: this exists and is not a profile; choose another name")
    profile = emostream.calibrate(*sources or [], labelled=labelled, device=device, model=model)
    profile.save(output)
    log.info("saved; use it with --profile %s", output)


def _is_profile(path: Path) -> bool:
    try:
        emostream.Profile.load(path)
    except emostream.EmostreamError:
        return False
    return True
