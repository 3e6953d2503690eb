"""What every command does around its work: diagnostics, signals, output and exit status."""

import itertools
import logging
import os
import signal
import sys
import threading
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager

import msgspec
import typer

from emostream.errors import EmostreamError
from emostream.recognition.events import Estimate, Event, Status, Summary
from emostream.views.text import describe, printable

log = logging.getLogger("emostream")

FAILED, INTERRUPTED = 1, 130


class _OneLine(logging.Handler):
    """Looks up standard error each time, since the meter redirects it while it draws."""

    def emit(self, record: logging.LogRecord) -> None:
        print(f"emostream: {printable(record.getMessage())}", file=sys.stderr, flush=True)


def run_app(app: typer.Typer, name: str) -> None:
    """Run a command. An expected failure is one line on standard error."""
    for package in ("emostream", "emostream_train"):
        logging.getLogger(package).addHandler(_OneLine())
        logging.getLogger(package).setLevel(logging.INFO)
    try:
        app(prog_name=name)
    except EmostreamError as error:
        log.error("%s", error)
        sys.exit(FAILED)
    except OSError as error:
        log.error("%s: %s", error.filename or "output", error.strerror)
        # Python would try, and fail, to write what is buffered once more at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(FAILED)


@contextmanager
def stopped_by_signal(
    events: Generator[Event], stop: threading.Event, early_status: int = 0
) -> Iterator[Iterator[Event]]:
    """Yield the events once they have begun. Ctrl-C or SIGTERM then sets `stop`, which ends them.

    Before the first event there is nothing to lose, and compiling or downloading cannot be
    interrupted cleanly, so a signal exits at once. So does a second Ctrl-C.
    """
    first: list[Event] = []

    def handle(*_: object) -> None:
        if not first:
            os._exit(early_status)
        stop.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handle)
    with closing(events):
        first.extend(itertools.islice(events, 1))
        yield itertools.chain(first, events)


def wants_json(flag: bool) -> bool:
    """Return whether the output is for a program."""
    return flag or not sys.stdout.isatty()


def show_live(events: Iterable[Event], json: bool) -> None:
    """Draw the meter, or print each event as it happens."""
    if wants_json(json):
        print_json(events, live=True)
    else:
        from emostream.views.meter import show_meter

        show_meter(events)


def print_json(events: Iterable[Event], *, live: bool) -> None:
    """Print one event a line. Unless `live`, estimates may wait in the buffer."""
    encode, out = msgspec.json.Encoder().encode, sys.stdout.buffer
    for event in events:
        out.write(encode(event) + b"\n")
        if live or not isinstance(event, Estimate):
            out.flush()


def print_lines(events: Iterable[Event]) -> None:
    """Print utterances and summaries for a person."""
    for event in events:
        if not isinstance(event, Status) and (line := describe(event)):
            typer.secho(line, bold=isinstance(event, Summary) and "NO_COLOR" not in os.environ)
