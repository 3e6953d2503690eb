"""The live terminal meter."""

import time
from collections import deque
from collections.abc import Iterable

from rich.console import Console
from rich.live import Live
from rich.text import Text

from emostream.recognition.events import Estimate, Event, Status, Summary, Utterance
from emostream.views.text import ROUTINE, clock, describe, printable

# After Okabe and Ito's palette, which stays apart for colour-blind eyes.
COLOURS = {
    "neutral": "#999999",
    "calm": "#56b4e9",
    "happy": "#e69f00",
    "sad": "#0072b2",
    "angry": "#d55e00",
    "fearful": "#cc79a7",
    "disgust": "#009e73",
    "surprised": "#f0e442",
}

_REDRAW_SECONDS = 0.125
_BAR_COLUMNS = 40
_HISTORY_COLUMNS = 60
_HISTORY_SECONDS = 0.5
_UTTERANCES = 4
_HINT_SECONDS = 6
_QUIET_DB = -55
_MAX_STREAMS = 20
_MAX_LABELS = 12


def _bar(share: float) -> str:
    filled = round(min(max(share, 0), 1) * _BAR_COLUMNS)
    return "█" * filled + "·" * (_BAR_COLUMNS - filled)


class _Stream:
    """What is shown of one stream."""

    def __init__(self, name: str) -> None:
        self.name = printable(name)
        self.estimate: Estimate | None = None
        self.shares: dict[str, float] = {}
        self.level_db = -120.0
        self.history: deque[tuple[str, str]] = deque(maxlen=_HISTORY_COLUMNS)
        self.utterances: dict[int, Utterance] = {}
        self.trouble: Status | None = None

    def update(self, event: Event) -> None:
        if isinstance(event, Estimate):
            self._follow(event)
        elif isinstance(event, Utterance):
            self.utterances[event.id] = event
            self.utterances = dict(sorted(self.utterances.items())[-_UTTERANCES:])
        elif isinstance(event, Status) and event.status not in ROUTINE:
            self.trouble = event

    def _follow(self, estimate: Estimate) -> None:
        # Bars glide and the level falls slowly, so that the eye can follow them.
        now = estimate.probabilities or dict.fromkeys(self.shares, 0.0)
        self.shares = {k: 0.8 * self.shares.get(k, 0) + 0.2 * share for k, share in now.items()}
        self.level_db = max(estimate.level_db, self.level_db - 1)
        if self.estimate and estimate.t // _HISTORY_SECONDS != self.estimate.t // _HISTORY_SECONDS:
            stable = estimate.stable_emotion
            mark = printable(stable)[0] if stable else "?" if estimate.speech else "·"
            self.history.append(
                ("!" if stable == "surprised" else mark, COLOURS.get(stable or "", ""))
            )
        self.estimate = estimate

    def headline(self) -> Text:
        estimate, line = self.estimate, Text(f"{self.name[-36:]}  ", "bold")
        if estimate is None:
            return line.append("waiting for audio", "dim")
        line.append(f"{clock(estimate.t)}  ", "not bold")
        if stable := estimate.stable_emotion:
            return line.append("speech: ", "not bold").append(
                printable(stable), COLOURS.get(stable)
            )
        return line.append("speech: unsure" if estimate.speech else "no speech", "not bold")

    def hint(self) -> str:
        t, trouble = self.estimate.t if self.estimate else 0, self.trouble
        dead = trouble and trouble.status == "no_signal" and self.level_db < -80
        if trouble and (dead or t - trouble.t < _HINT_SECONDS):
            return printable(trouble.detail)
        if self.estimate and self.estimate.speech and self.level_db < _QUIET_DB:
            return "the voice is very quiet: turn the input up, or move closer"
        return ""

    def lines(self) -> list[Text]:
        level = f"{'level':<10} {_bar(1 + self.level_db / 70)} {self.level_db:4.0f} dB"
        lines = [self.headline(), Text(level), Text(self.hint(), "bold yellow")]
        for label, share in list(self.shares.items())[:_MAX_LABELS]:
            bar = (_bar(share), COLOURS.get(label, ""))
            lines.append(Text.assemble(f"{printable(label):<10.10} ", bar, f" {share:4.0%}"))
        lines += [Text(), Text.assemble(f"{'last 30 s':<11}", *self.history), Text()]
        return lines + [Text(describe(utterance) or "") for utterance in self.utterances.values()]


def show_meter(events: Iterable[Event]) -> None:
    """Draw one stream in full, or a line for each of several."""
    streams: dict[str, _Stream] = {}
    console, drawn = Console(highlight=False), 0.0

    def picture() -> Text:
        shown = list(streams.values())
        lines = shown[0].lines() if len(shown) == 1 else [stream.headline() for stream in shown]
        return Text("\n", no_wrap=True, overflow="crop").join(
            lines or [Text("waiting for a stream")]
        )

    with Live(picture(), console=console, auto_refresh=False, transient=True) as live:
        live.refresh()
        for event in events:
            if isinstance(event, Status) and event.status in ("start", "end"):
                streams.pop(event.stream, None)
            elif isinstance(event, Summary) and event.stream in streams:
                last = [describe(u) for u in streams[event.stream].utterances.values()]
                console.print(Text("\n".join(filter(None, [*last, describe(event)]))))
            elif event.stream in streams or len(streams) < _MAX_STREAMS:
                if event.stream not in streams:
                    streams[event.stream] = _Stream(event.stream)
                streams[event.stream].update(event)
            if isinstance(event, Status) or time.monotonic() - drawn >= _REDRAW_SECONDS:
                live.update(picture(), refresh=True)
                drawn = time.monotonic()
