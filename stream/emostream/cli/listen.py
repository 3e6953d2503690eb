"""`emostream listen`."""

import threading
from typing import Annotated

import typer

import emostream
from emostream.cli import options
from emostream.cli.running import show_live, stopped_by_signal
from emostream.net.wire import DEFAULT_ADDRESS


def listen(
    device: options.Device = None,
    name: Annotated[str, typer.Option(help="The stream's name.", metavar="STREAM")] = "mic",
    publish: options.Publish = DEFAULT_ADDRESS,
    insecure: options.Insecure = False,
    model: options.Model = "default",
    profile: options.Profile = None,
    refine: options.Refine = False,
    encoder: options.Encoder = None,
    json: options.Json = False,
) -> None:
    """Recognise emotion from a microphone, and publish it, until Ctrl-C."""
    chosen = options.recognition(model, profile, refine, encoder)
    stop = threading.Event()
    with emostream.Publisher(publish, insecure=insecure) as publisher:
        heard = emostream.listen(device, name=name, publish=publisher, stop=stop, **chosen)
        with stopped_by_signal(heard, stop) as events:
            show_live(events, json)
