"""`emostream send`."""

import threading
from typing import Annotated

import typer

import emostream
from emostream.cli import options, running
from emostream.net.addresses import DEFAULT_INGEST


def send(
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            help="Files, folders, or -. Without any, the microphone.", metavar="[SOURCE...]"
        ),
    ] = None,
    to: Annotated[
        str, typer.Option("--to", "--ingest", help="The server's address.", metavar="ADDRESS")
    ] = DEFAULT_INGEST,
    name: Annotated[
        str | None, typer.Option(help="The stream's name; mic, or the path.", metavar="STREAM")
    ] = None,
    device: options.Device = None,
    key: options.Key = None,
    server_key: options.ServerKey = None,
    insecure: options.Insecure = False,
) -> None:
    """Send a microphone, or recordings at their own pace, to a server."""
    stop, keys = threading.Event(), options.keys(key, server_key=server_key)
    failures = running.Failures()
    running.stop_on_signal(stop)
    emostream.send(
        *sources or [],
        address=to,
        name=name,
        device=device,
        keys=keys,
        insecure=insecure,
        stop=stop,
        on_error=failures.report,
    )
    if failures:
        raise typer.Exit(running.FAILED)
