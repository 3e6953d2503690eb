"""`emostream subscribe`."""

import threading
from collections.abc import Generator
from typing import Annotated

import typer

import emostream
from emostream.cli import options
from emostream.cli.running import log, show_live, stopped_by_signal, wants_json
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
    stop = threading.Event()

    def received() -> Generator[Event]:
        with emostream.subscribe(address, stream=stream, latest=latest) as subscription:
            if not wants_json(json):
                log.info("waiting for events from %s", address)
            while not stop.is_set():
                if event := subscription.receive(0.2):
                    yield event

    with stopped_by_signal(received(), stop) as events:
        show_live(events, json)
