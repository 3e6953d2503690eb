"""`emostream subscribe`."""

from collections.abc import Iterator
from typing import Annotated

import typer

import emostream
from emostream.cli import options
from emostream.cli.running import show_live, stop_on_signal
from emostream.net.wire import DEFAULT_ADDRESS
from emostream.recognition.events import Event


def subscribe(
    address: Annotated[str, typer.Argument(help="The publisher's address.")] = DEFAULT_ADDRESS,
    stream: Annotated[str | None, typer.Option(help="Only this stream.", metavar="NAME")] = None,
    latest: Annotated[
        bool, typer.Option("--latest", help="When behind, skip to each stream's newest estimate.")
    ] = False,
    json: options.Json = False,
) -> None:
    """Show a publisher's events, until Ctrl-C."""

    def received() -> Iterator[Event]:
        while not stop.is_set():
            if event := subscription.receive(0.2):
                yield event

    subscription = emostream.subscribe(address, stream=stream, latest=latest)
    with stop_on_signal() as stop, subscription:
        show_live(received(), json, f"waiting for a stream at {address}")
