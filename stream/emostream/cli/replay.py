"""`emostream replay`."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import Annotated

import typer

import emostream
from emostream.cli import options, running
from emostream.net.wire import DEFAULT_ADDRESS
from emostream.recognition.events import Event, Status, Summary


def replay(
    sources: Annotated[
        list[str],
        typer.Argument(help="Files, folders, or - for standard input.", metavar="SOURCE..."),
    ],
    summary: Annotated[bool, typer.Option("--summary", help="Print only the summaries.")] = False,
    realtime: Annotated[
        bool,
        typer.Option("--realtime", help="Play at the recording's pace, and publish as if live."),
    ] = False,
    publish: Annotated[
        str | None, typer.Option(help="Where to publish the events.", metavar="ADDRESS")
    ] = None,
    wait_for_subscriber: options.WaitForSubscriber = False,
    insecure: options.Insecure = False,
    model: options.Model = "default",
    profile: options.Profile = None,
    refine: options.Refine = False,
    encoder: options.Encoder = None,
    json: options.Json = False,
) -> None:
    """Recognise emotion in recordings."""
    failures: list[Exception] = []

    def report(error: Exception) -> None:
        running.log.error("%s", error)
        failures.append(error)

    stop, stopped_status = threading.Event(), 0 if realtime else running.INTERRUPTED
    with ExitStack() as stack:
        publisher = None
        if publish or realtime or wait_for_subscriber:
            publisher = emostream.Publisher(
                publish or DEFAULT_ADDRESS,
                wait_for_subscriber=wait_for_subscriber,
                insecure=insecure,
            )
            stack.enter_context(publisher)
        chosen = options.recognition(model, profile, refine, encoder)
        replayed = emostream.replay(
            *sources, realtime=realtime, publish=publisher, stop=stop, on_error=report, **chosen
        )
        begun = stack.enter_context(running.stopped_by_signal(replayed, stop, stopped_status))
        events = _shown(begun, summary)
        if realtime and not summary:
            running.show_live(events, json)
        elif running.wants_json(json):
            running.print_json(events, live="-" in sources)
        else:
            running.print_lines(events)
    if stop.is_set() and stopped_status:
        raise typer.Exit(stopped_status)
    if failures:
        raise typer.Exit(running.FAILED)


def _shown(events: Iterable[Event], only_summaries: bool) -> Iterator[Event]:
    for event in events:
        if isinstance(event, Status) and event.status == "damaged":
            running.log.warning("%s: %s", event.stream, event.detail)
        if not only_summaries or isinstance(event, Summary):
            yield event
