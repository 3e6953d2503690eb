"""What every command does around its work: diagnostics, signals, output and exit status."""

import itertools
import logging
import os
import re
import signal
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from typing import cast

import msgspec
import typer

import emostream
from emostream.errors import EmostreamError
from emostream.recognition.events import Estimate, Event, Status
from emostream.views.text import describe, printable

log = logging.getLogger("emostream")

FAILED, INTERRUPTED = 1, 130
_GRACE_SECONDS = 15


class _OneLine(logging.Handler):
    """Looks up standard error each time, since the meter redirects it while it draws."""

    def emit(self, record: logging.LogRecord) -> None:
        print(f"emostream: {printable(record.getMessage())}", file=sys.stderr, flush=True)


class Failures(list[Exception]):
    """Says what went wrong with each file of a batch."""

    def report(self, error: Exception) -> None:
        """Take one file's error."""
        log.error("%s", error)
        self.append(error)


def run_app(app: typer.Typer, name: str) -> None:
    """Run a command. An expected failure is one line on standard error."""
    for package in ("emostream", "emostream_train"):
        logging.getLogger(package).addHandler(_OneLine())
        logging.getLogger(package).setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that half-written files go.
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


def stop_on_signal(
    stop: threading.Event, begun: Callable[[], bool] = lambda: True, early_status: int = 0
) -> None:
    """Let Ctrl-C or SIGTERM set `stop`.

    Until the work has `begun` there is nothing to lose, and compiling or downloading cannot be
    interrupted cleanly, so a signal exits at once. So does a second Ctrl-C. Work that is stuck,
    behind a full pipe for instance, gets only so long.
    """

    def handle(*_: object) -> None:
        if not begun():
            os._exit(early_status)
        stop.set()
        deadline = threading.Timer(_GRACE_SECONDS, os._exit, [INTERRUPTED])
        deadline.daemon = True
        deadline.start()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handle)


@contextmanager
def stopped_by_signal(events: Iterator[Event], stop: threading.Event) -> Iterator[Iterator[Event]]:
    """Yield live events once they have begun, and close them at the end."""
    first: list[Event] = []
    stop_on_signal(stop, lambda: bool(first))
    with closing(cast(Generator[Event], events)):
        first.extend(itertools.islice(events, 1))
        yield itertools.chain(first, events)


def wait_for(stop: threading.Event) -> None:
    """Wait in a way that lets Ctrl-C through on Windows too."""
    while not stop.is_set():
        time.sleep(0.1)


def dashboard_of(publisher: "emostream.Publisher", port: int) -> "emostream.Dashboard":
    """Serve the page for this process's own publisher, whose key it may use."""
    keys = publisher.keys and emostream.Keys(publisher.keys.secret, server=publisher.keys.secret)
    address = re.sub(r"//(\*|0\.0\.0\.0|\[::\]):", "//127.0.0.1:", publisher.address)
    dashboard = emostream.Dashboard(address, port, keys=keys)
    log.info("the dashboard is at %s", dashboard.url)
    return dashboard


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


def print_lines(events: Iterable[Event], *, statuses: bool = False) -> None:
    """Print utterances and summaries for a person."""
    for event in events:
        if (statuses or not isinstance(event, Status)) and (line := describe(event)):
            print(line, flush=True)
