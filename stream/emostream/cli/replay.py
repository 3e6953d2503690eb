"""`emostream replay`."""

import itertools
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import emostream
from emostream.cli import options, running
from emostream.net.addresses import DEFAULT_ADDRESS
from emostream.recognition.events import TYPES, Event, Status

if TYPE_CHECKING:
    from emostream.replaying import ReplayOptions


def _seconds(text: str) -> float:
    return sum(float(part) * 60**power for power, part in enumerate(reversed(text.split(":"))))


def replay(
    sources: Annotated[
        list[str],
        typer.Argument(help="Files, folders, or - for standard input.", metavar="SOURCE..."),
    ],
    summary: Annotated[bool, typer.Option("--summary", help="Only a summary of each.")] = False,
    output: Annotated[
        str | None,
        typer.Option(
            "--output",
            "-o",
            help=".jsonl, .csv, .txt, .srt, .TextGrid, .png or .html; with {name}, one for each.",
            metavar="FILE",
        ),
    ] = None,
    rows: Annotated[
        Literal["file", "utterance", "estimate"] | None, typer.Option(help="What gets a row.")
    ] = None,
    channels: Annotated[
        Literal["mix", "split"], typer.Option(help="With split, each channel is a stream.")
    ] = "mix",
    start: Annotated[
        float | None, typer.Option(help="Begin here.", metavar="[M:]S", parser=_seconds)
    ] = None,
    end: Annotated[
        float | None, typer.Option(help="End here.", metavar="[M:]S", parser=_seconds)
    ] = None,
    jobs: options.Jobs = 1,
    cluster: Annotated[
        str | None, typer.Option(help="A Dask scheduler to share the files.", metavar="ADDRESS")
    ] = None,
    realtime: Annotated[
        bool,
        typer.Option("--realtime", help="Play at the recording's pace, and publish as if live."),
    ] = False,
    publish: Annotated[
        str | None, typer.Option(help="Where to publish the events.", metavar="ADDRESS")
    ] = None,
    wait_for_subscriber: options.WaitForSubscriber = False,
    key: options.Key = None,
    allow: options.Allow = None,
    insecure: options.Insecure = False,
    raw_format: options.RawFormat = None,
    raw_rate: options.RawRate = None,
    raw_channels: options.RawChannels = 1,
    model: options.Model = "default",
    profile: options.Profile = None,
    refine: options.Refine = False,
    encoder: options.Encoder = None,
    json: options.Json = False,
) -> None:
    """Recognise emotion in recordings."""
    if summary and rows not in (None, "file"):
        raise typer.BadParameter("--summary means a row per file", param_hint="--rows")
    if not 0 <= (start or 0) < (float("inf") if end is None else end):
        raise typer.BadParameter("the start must be 0 or more, and the end must come after it")
    rows, stop, failures = "file" if summary else rows, threading.Event(), running.Failures()
    stopped_status, as_json = 0 if realtime else running.INTERRUPTED, running.wants_json(json)
    begun: list[object] = [True] if jobs > 1 or cluster or output else []
    running.stop_on_signal(stop, lambda: bool(begun), stopped_status)

    chosen: ReplayOptions = {
        "model": model,
        "profile": profile,
        "refine": encoder or refine,
        "raw": options.raw(raw_format, raw_rate, raw_channels),
        "channels": channels,
        "start": start or 0,
        "end": end,
        "jobs": jobs,
        "cluster": cluster,
        "insecure": insecure,
        "realtime": realtime,
        "stop": stop,
        "on_error": failures.report,
    }
    with ExitStack() as stack:
        if publish or realtime or wait_for_subscriber:
            publisher = emostream.Publisher(
                publish or DEFAULT_ADDRESS,
                wait_for_subscriber=wait_for_subscriber,
                keys=options.keys(key, allow),
                insecure=insecure,
            )
            chosen["publish"] = stack.enter_context(publisher)
        bar = None
        if sys.stderr.isatty() and not realtime and (output or not (json and sys.stdout.isatty())):
            from emostream.views.progress import progress_bar

            bar = stack.enter_context(progress_bar())

        def on_progress(done: float, total: int) -> None:
            begun[:] = [True]
            if bar:
                bar(done, total)

        chosen["on_progress"] = on_progress
        if output:
            emostream.export(*sources, output=output, rows=rows, **chosen)
        else:
            shown = {"summary" if rows == "file" else rows} if rows else set(TYPES)
            shown -= set() if as_json or realtime else {"estimate"}
            replayed = emostream.replay(*sources, types=shown | {"status"}, **chosen)
            first = list(itertools.islice(stack.enter_context(closing(replayed)), 1))
            begun[:] = [True]
            events = _shown(itertools.chain(first, replayed), shown)
            if realtime and not rows:
                running.show_live(events, json)
            elif as_json:
                running.print_json(events, live="-" in sources)
            else:
                running.print_lines(events)
    if stop.is_set() and stopped_status:
        raise typer.Exit(stopped_status)
    if failures:
        raise typer.Exit(running.FAILED)


def _shown(events: Iterable[Event], types: set[str]) -> Iterator[Event]:
    for event in events:
        if isinstance(event, Status) and event.status == "damaged":
            running.log.warning("%s: %s", event.stream, event.detail)
        if event.type in types:
            yield event
