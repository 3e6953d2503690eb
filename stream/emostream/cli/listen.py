"""`emostream listen`."""

import threading
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

import emostream
from emostream.cli import options, running
from emostream.net.addresses import DEFAULT_ADDRESS, DEFAULT_PORT


def listen(
    device: options.Device = None,
    name: Annotated[str, typer.Option(help="The stream's name.", metavar="STREAM")] = "mic",
    record: Annotated[
        Path | None, typer.Option(help="Keep the audio in a new .wav or .flac.", metavar="FILE")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Keep the events in a new .jsonl or .csv.")
    ] = None,
    publish: options.Publish = DEFAULT_ADDRESS,
    dashboard: options.Dashboard = False,
    port: options.Port = DEFAULT_PORT,
    key: options.Key = None,
    allow: options.Allow = None,
    insecure: options.Insecure = False,
    model: options.Model = "default",
    profile: options.Profile = None,
    refine: options.Refine = False,
    encoder: options.Encoder = None,
    json: options.Json = False,
) -> None:
    """Recognise emotion from a microphone, and publish it, until Ctrl-C."""
    if not name:
        raise typer.BadParameter("a stream needs a name", param_hint="--name")
    chosen, stop = options.recognition(model, profile, refine, encoder), threading.Event()
    with ExitStack() as stack:
        publisher = emostream.Publisher(publish, keys=options.keys(key, allow), insecure=insecure)
        stack.enter_context(publisher)
        if dashboard:
            stack.enter_context(running.dashboard_of(publisher, port))
        running.stop_on_signal(stop, lambda: False)
        heard = emostream.listen(
            device, name=name, publish=publisher, record=record, output=output, stop=stop, **chosen
        )
        running.show_live(stack.enter_context(running.stopped_by_signal(heard, stop)), json)
