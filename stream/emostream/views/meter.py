"""The live terminal meter."""

import time
from collections.abc import Iterable

from rich.console import Console
from rich.live import Live
from rich.text import Text

from emostream.recognition.events import Estimate, Event, Status, Summary
from emostream.views.following import Board, Followed
from emostream.views.palette import colours
from emostream.views.text import clock, describe, printable

_REDRAW_SECONDS = 0.125
_BAR_COLUMNS = 40
_HISTORY_COLUMNS = 60
_UTTERANCES = 4
_MAX_STREAMS = 20
_MAX_LABELS = 12


def _bar(share: float) -> str:
    filled = round(min(max(share, 0), 1) * _BAR_COLUMNS)
    return "█" * filled + "·" * (_BAR_COLUMNS - filled)


def _mark(estimate: Estimate) -> str:
    if stable := estimate.stable_emotion:
        return "!" if stable == "surprised" else printable(stable)[0]
    return "?" if estimate.speech else "·"


def _headline(stream: Followed) -> Text:
    line, estimate = Text.assemble((f"{printable(stream.name)[-36:]}  ", "bold")), stream.estimate
    if estimate:
        line.append(f"{clock(estimate.t)}  {'speech: ' * estimate.speech}")
    colour = colours(stream.shares).get(estimate.stable_emotion or "") if estimate else None
    return line.append(stream.state(), colour and f"bold {colour}")


def _utterances(stream: Followed) -> list[Text]:
    return [Text(describe(u) or "") for u in stream.utterances.values()][-_UTTERANCES:]


def _lines(stream: Followed) -> list[Text]:
    palette = colours(stream.shares)
    level = f"{'level':<10} {_bar(1 + stream.level_db / 70)} {stream.level_db:4.0f} dB"
    lines = [_headline(stream), Text(level), Text(stream.hint(), "bold yellow")]
    for label, share in list(stream.shares.items())[:_MAX_LABELS]:
        bar = _bar(share), palette[label]
        lines.append(Text.assemble(f"{printable(label):<10.10} ", bar, f" {share:4.0%}"))
    halves = list({int(2 * e.t): e for e in stream.history}.values())[-_HISTORY_COLUMNS:]
    marks = ((_mark(e), palette.get(e.stable_emotion or "", "")) for e in halves)
    return [
        *lines,
        Text(),
        Text.assemble(f"{'last 30 s':<11}", *marks),
        Text(),
        *_utterances(stream),
    ]


def show_meter(events: Iterable[Event]) -> None:
    """Draw one stream in full, or a line for each of several."""
    board, console, drawn = Board(_MAX_STREAMS), Console(highlight=False), 0.0

    def picture() -> Text:
        shown = [stream for stream in board.streams.values() if not stream.ended]
        lines = _lines(shown[0]) if len(shown) == 1 else list(map(_headline, shown))
        notice = [Text(printable(board.notice), "bold yellow")] * bool(board.notice)
        joiner = Text("\n", no_wrap=True, overflow="crop")
        return joiner.join(notice + (lines or [Text("waiting for a stream")]))

    with Live(picture(), console=console, auto_refresh=False, transient=True) as live:
        live.refresh()
        for event in events:
            board.update(event)
            if isinstance(event, Summary) and event.stream in board.streams:
                last = [*_utterances(board.streams[event.stream]), Text(describe(event) or "")]
                console.print(Text("\n").join(last))
            news = isinstance(event, Status) and event.status != "heartbeat"
            if news or time.monotonic() - drawn >= _REDRAW_SECONDS:
                live.update(picture(), refresh=True)
                drawn = time.monotonic()
