"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import emostream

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
    bool, typer.Option("--insecure", help="Allow an unprotected address beyond this machine.")
]
WaitForSubscriber = Annotated[
    bool,
    typer.Option("--wait-for-subscriber", help="Start once there is a subscriber; drop nothing."),
]
Jobs = Annotated[int, typer.Option(help="How many processes share the files.", min=1, max=256)]
Dataset = Annotated[
    Path,
    typer.Argument(
        help="A folder per emotion, a corpus as downloaded, or a table.", metavar="FOLDER|TABLE"
    ),
]
Cache = Annotated[
    Path | None, typer.Option(help="Where features and checkpoints are kept.", metavar="FOLDER")
]
Key = Annotated[Path | None, typer.Option(help="Your own .key_secret file.", metavar="FILE")]
Allow = Annotated[
    list[Path] | None,
    typer.Option(
        help="A client's .key file, or a folder of them; may be repeated.", metavar="PATH"
    ),
]
ServerKey = Annotated[Path | None, typer.Option(help="The server's .key file.", metavar="FILE")]
Address = Annotated[str, typer.Argument(help="The publisher's address.")]
Dashboard = Annotated[bool, typer.Option("--dashboard", help="Also serve the browser page.")]
Port = Annotated[int, typer.Option(help="The page's port; 0 picks one.", min=0, max=65535)]
RawFormat = Annotated[
    Literal["u8", "s16le", "s16be", "s24le", "s32le", "f32le", "f64le", "mulaw", "alaw"] | None,
    typer.Option(help="The sample format of headerless audio."),
]
RawRate = Annotated[int | None, typer.Option(help="Its sample rate.", metavar="HZ", min=1)]
RawChannels = Annotated[int, typer.Option(help="Its channels.", min=1, max=64)]
Json = Annotated[bool, typer.Option("--json", help="Print JSON lines, on a terminal too.")]


def recognition(model: str, profile: Path | None, refine: bool, encoder: str | None) -> "Options":
    """Return the library's options for the command line's."""
    return {"model": model, "profile": profile, "refine": encoder or refine}


def keys(
    key: Path | None, allow: list[Path] | None = None, server_key: Path | None = None
) -> "emostream.Keys | None":
    """Return the library's keys for the command line's."""
    if key is None and (allow or server_key):
        raise typer.BadParameter("give your own .key_secret file too", param_hint="--key")
    return emostream.Keys(key, allow or (), server_key) if key else None


def raw(form: RawFormat, rate: int | None, channels: int) -> "emostream.Raw | None":
    """Return the description of headerless audio, if there is one."""
    if form and rate:
        return emostream.Raw(form, rate, channels)
    if form or rate or channels != 1:
        raise typer.BadParameter("headerless audio needs both --raw-format and --raw-rate")
    return None
