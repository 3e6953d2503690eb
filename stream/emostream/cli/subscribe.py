"""`emostream subscribe`."""

import sys
import threading
from collections.abc import Generator
from contextlib import ExitStack, suppress
from typing import Annotated

import typer

import emostream
from emostream.cli import options, running
from emostream.net.addresses import DEFAULT_ADDRESS
from emostream.recognition.events import TYPES, Event, checked_types


def subscribe(
    address: options.Address = DEFAULT_ADDRESS,
    stream: Annotated[str | None, typer.Option(help="Only this stream.", metavar="NAME")] = None,
    types: Annotated[
        list[str] | None,
        typer.Option("--type", help="Only this type of event; may be repeated.", metavar="TYPE"),
    ] = None,
    latest: Annotated[
        bool, typer.Option("--latest", help="When behind, skip to each stream's newest estimate.")
    ] = False,
    osc: Annotated[
        str | None, typer.Option(help="Also forward to this OSC address.", metavar="[HOST:]PORT")
    ] = None,
    key: options.Key = None,
    server_key: options.ServerKey = None,
    insecure: options.Insecure = False,
    json: options.Json = False,
) -> None:
    """Show a publisher's events, until Ctrl-C."""
    try:
        chosen = checked_types(types or TYPES)
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint="--type") from None
    stop, keys = threading.Event(), options.keys(key, server_key=server_key)
    if latest and sys.platform == "linux":
        import fcntl

        with suppress(OSError):  # A pipe of the usual size would hold eight seconds of estimates.
            fcntl.fcntl(sys.stdout, fcntl.F_SETPIPE_SZ, 4096)

    def received() -> Generator[Event]:
        with ExitStack() as stack:
            forwarder = osc and stack.enter_context(emostream.OscForwarder(osc, insecure=insecure))
            subscription = emostream.subscribe(
                address, stream=stream, types=chosen, latest=latest, keys=keys
            )
            stack.enter_context(subscription)
            if not running.wants_json(json):
                running.log.info("waiting for events from %s", address)
            while not stop.is_set():
                if event := subscription.receive(0.2):
                    yield forwarder.send(event) if forwarder else event

    with running.stopped_by_signal(received(), stop) as events:
        if "estimate" not in chosen and not running.wants_json(json):
            running.print_lines(events, statuses=True)
        else:
            running.show_live(events, json)
