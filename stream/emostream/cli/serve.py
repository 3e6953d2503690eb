"""`emostream serve`."""

import gc
import os
import sys
import threading
from contextlib import suppress
from typing import Annotated

import typer

import emostream
from emostream.cli import options, running
from emostream.net.addresses import DEFAULT_ADDRESS, DEFAULT_INGEST


def serve(
    ingest: Annotated[
        str, typer.Option(help="Where to take audio.", metavar="ADDRESS")
    ] = DEFAULT_INGEST,
    publish: options.Publish = DEFAULT_ADDRESS,
    max_streams: Annotated[int, typer.Option(help="Refuse more.", min=1, max=10_000)] = 200,
    idle_seconds: Annotated[
        float, typer.Option(help="End a stream that sends nothing for so long.", min=0.1)
    ] = 10,
    metrics: Annotated[
        str | None, typer.Option(help="Serve Prometheus metrics here.", metavar="[HOST:]PORT")
    ] = None,
    key: options.Key = None,
    allow: options.Allow = None,
    insecure: options.Insecure = False,
    model: options.Model = "default",
) -> None:
    """Recognise many live streams that arrive over ZeroMQ, until Ctrl-C."""
    stop = threading.Event()
    running.stop_on_signal(stop, lambda: False)
    if sys.platform == "linux":
        # ZeroMQ's threads inherit this, and then no longer interrupt a batch for every message.
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    with emostream.Server(
        ingest,
        publish,
        model=model,
        max_streams=max_streams,
        idle_seconds=idle_seconds,
        metrics=metrics,
        keys=options.keys(key, allow),
        insecure=insecure,
    ) as server:
        gc.freeze()  # A collection would stall every stream to look through the libraries.
        running.stop_on_signal(stop)
        running.log.info("taking audio at %s, and publishing on %s", ingest, publish)
        server.run(stop)
