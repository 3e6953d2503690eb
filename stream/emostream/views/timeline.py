"""A recording's utterances, as labels for other programs and as a picture."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from emostream.recognition.events import Event, Status, Summary, Utterance
from emostream.views.drawing import drawing
from emostream.views.palette import colours
from emostream.views.text import clock, describe, printable


@dataclass(frozen=True)
class Track:
    """One stream, with each utterance in its final form."""

    name: str
    """Empty, unless the recording has several streams."""
    start: float
    summary: Summary
    utterances: list[Utterance]
    damage: str | None

    @property
    def end(self) -> float:
        """Where the audio ends."""
        return self.start + self.summary.duration


def gather(events: Iterable[Event]) -> list[Track]:
    """Return a recording's tracks."""
    spoken: dict[str, dict[int, Utterance]] = {}
    statuses: dict[str, Status] = {}
    summaries = []
    for event in events:
        if isinstance(event, Utterance):
            spoken.setdefault(event.stream, {})[event.id] = event
        elif isinstance(event, Summary):
            summaries.append(event)
        elif isinstance(event, Status):
            statuses[event.status] = event
    return [
        Track(
            f"channel {number}" * (len(summaries) > 1),
            statuses["start"].t,
            summary,
            list(spoken.get(summary.stream, {}).values()),
            statuses["damaged"].detail if "damaged" in statuses else None,
        )
        for number, summary in enumerate(summaries, 1)
    ]


def _in_order(tracks: list[Track]) -> list[tuple[Utterance, str]]:
    named = [
        (u, f"{t.name}: " * bool(t.name) + printable(u.emotion))
        for t in tracks
        for u in t.utterances
    ]
    return sorted(named, key=lambda pair: pair[0].start)


def audacity(tracks: list[Track]) -> Iterator[str]:
    """Yield the lines of a label track."""
    for utterance, text in _in_order(tracks):
        yield f"{utterance.start:.6f}\t{utterance.end:.6f}\t{text}"


def subtitles(tracks: list[Track]) -> Iterator[str]:
    """Yield the lines of a SubRip file. It has no escapes, so brackets that start markup go."""

    def stamp(seconds: float) -> str:
        minutes, ms = divmod(round(seconds * 1000), 60_000)
        return f"{minutes // 60:02}:{minutes % 60:02}:{ms // 1000:02},{ms % 1000:03}"

    for number, (utterance, text) in enumerate(_in_order(tracks), 1):
        plain = text.translate(str.maketrans("<>{}", "()()"))
        yield from (str(number), f"{stamp(utterance.start)} --> {stamp(utterance.end)}")
        yield from (f"{plain} {utterance.confidence:.0%}", "")


def text_grid(tracks: list[Track]) -> Iterator[str]:
    """Yield the lines of a Praat file, with an interval tier for each track."""
    end = round(max(tracks[0].end, 1e-3, *(u.end for t in tracks for u in t.utterances)), 6)
    extent = "xmin = 0", f"xmax = {end}"
    yield from ('File type = "ooTextFile"', 'Object class = "TextGrid"', "", *extent)
    yield from ("tiers? <exists>", f"size = {len(tracks)}", "item []:")
    for number, track in enumerate(tracks, 1):
        marks = [0.0, *(round(t, 6) for u in track.utterances for t in (u.start, u.end)), end]
        texts = ["", *(text for u in track.utterances for text in (printable(u.emotion), ""))]
        spans = [
            span for span in zip(marks[:-1], marks[1:], texts, strict=True) if span[0] < span[1]
        ]
        yield from (f"item [{number}]:", 'class = "IntervalTier"')
        yield from (
            f'name = "{track.name or "emotion"}"',
            *extent,
            f"intervals: size = {len(spans)}",
        )
        for place, (first, last, text) in enumerate(spans, 1):
            yield from (f"intervals [{place}]:", f"xmin = {first}", f"xmax = {last}")
            yield 'text = "' + text.replace('"', '""') + '"'


def draw(tracks: list[Track], path: Path) -> None:
    """Draw a lane for each emotion, in which an utterance's height is its probability."""
    labels = list(tracks[0].summary.seconds)
    with drawing(path, 12, (1.2 + 0.4 * len(labels)) * len(tracks)) as figure:
        panels = figure.subplots(len(tracks), sharex=True, squeeze=False)[:, 0]
        for track, axes in zip(tracks, panels, strict=True):
            edges = [track.start, *(t for u in track.utterances for t in (u.start, u.end))]
            for lane, (label, colour) in enumerate(colours(labels).items()):
                shares = (share for u in track.utterances for share in (0, u.probabilities[label]))
                tops = [0.9 * share - lane for share in shares]
                axes.axhline(-lane, color="0.85", linewidth=0.5)
                axes.fill_between(edges, -lane, [*tops, -lane], step="post", color=colour, lw=0)
            axes.set_yticks([0.4 - lane for lane in range(len(labels))], map(printable, labels))
            axes.set(
                xlim=(track.start, max(track.end, track.start + 0.1)), ylim=(1 - len(labels), 1)
            )
            axes.set_title(f"{track.name}  {describe(track.summary)}".strip()[-130:], loc="left")
            axes.xaxis.set_major_formatter(lambda seconds, _: clock(seconds).removesuffix(".0"))
