"""A recording's report: one HTML file with a player and a timeline."""

import base64
import hashlib
import html
import io
import os
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

import numpy as np

from emostream.arrays import RATE, Floats
from emostream.views.palette import colours
from emostream.views.text import clock, printable
from emostream.views.timeline import Track

EMBEDDED_SECONDS = 180
WEB_FOLDER = Path(__file__).with_name("web")
_TICKS = 5


def embedded(blocks: Iterator[Floats]) -> str:
    """Return 16 kHz audio as a URL, in the one form that every browser plays and seeks exactly."""
    import soundfile

    samples, file = np.hstack([*blocks]), io.BytesIO()
    soundfile.write(file, samples / np.abs(samples).max(initial=1), RATE, "PCM_16", format="WAV")
    return f"data:audio/wav;base64,{base64.b64encode(file.getvalue()).decode()}"


def linked(recording: str, report: Path) -> str:
    """Return a URL that still holds when both files move together."""
    try:
        return "./" + quote(os.fsencode(Path(os.path.relpath(recording, report.parent)).as_posix()))
    except ValueError:  # They are on different drives.
        return Path(recording).resolve().as_uri()


def _text(value: str) -> str:
    return html.escape(printable(value))


def page(tracks: list[Track], audio_url: str | None) -> Iterator[str]:
    """Yield the lines of the report. Embedded audio begins at the tracks' start."""
    first, script = tracks[0], (WEB_FOLDER / "report.js").read_text("utf-8")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = "default-src 'none'; media-src data: file: 'self'; style-src 'unsafe-inline'"
    policy += f"; script-src 'sha256-{digest}'"
    title = _text(first.summary.source)
    yield '<!doctype html><html lang="en"><meta charset="utf-8">'
    yield f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
    yield '<meta name="viewport" content="width=device-width, initial-scale=1">'
    yield f"<title>{title}</title><style>{(WEB_FOLDER / 'style.css').read_text('utf-8')}</style>"
    yield f"<h1>{title}</h1>"
    if first.damage:
        yield f'<p class="warning">This recording is damaged: {_text(first.damage)}.</p>'
    if audio_url:
        offset = first.start if audio_url.startswith("data:") else 0
        yield f'<audio controls preload="metadata" data-offset="{offset}"'
        yield f' src="{audio_url}"></audio>'
        yield '<p class="warning" id="unplayable" hidden>The recording has moved,'
        yield " or this browser cannot play its format.</p>"
    else:
        yield '<p class="note">The audio came from a pipe, so it cannot be played here.</p>'
    for track in tracks:
        yield from _overview(track)
    yield from _table(tracks)
    yield '<p class="note">emostream estimates how a voice sounds, not what a person feels.</p>'
    yield f"<script>{script}</script></html>"


def _overview(track: Track) -> Iterator[str]:
    summary, length = track.summary, max(track.end - track.start, 0.01)
    verdict = (
        f"{_text(summary.emotion)} {summary.confidence:.0%}" if summary.emotion else "no speech"
    )
    yield f"<section><h2>{f'{track.name}: ' * bool(track.name)}{verdict}</h2>"
    yield f'<p class="note">{clock(summary.speech_seconds)} of speech in {clock(summary.duration)}.'
    yield " Height is probability. Click to play.</p>"
    yield '<div class="lanes"><div>'
    yield from (
        f"<div>{_text(k)} <small>{s:.0f} s</small></div>" for k, s in summary.seconds.items()
    )
    yield f'</div><svg class="timeline" role="img" aria-label="Timeline" data-start="{track.start}"'
    yield f' data-length="{length}" viewBox="{track.start} 0 {length} {len(summary.seconds)}"'
    yield ' preserveAspectRatio="none">'
    for lane, (label, colour) in enumerate(colours(summary.seconds).items(), 1):
        bars = (
            f"M{u.start:.2f} {lane}v{-0.9 * share:.2f}H{u.end:.2f}V{lane}"
            for u in track.utterances
            if (share := u.probabilities[label]) > 0.01
        )
        yield f'<path fill="{colour}" d="{"".join(bars)}"/>'
        yield f'<path class="rule" d="M0 {lane}H{track.end}"/>'
    yield f'<path class="playhead" d="M0 0V{len(summary.seconds)}"/></svg>'
    yield '<div></div><div class="ticks">'
    yield from (f"<span>{clock(t)}</span>" for t in np.linspace(track.start, track.end, _TICKS))
    yield "</div></div></section>"


def _table(tracks: list[Track]) -> Iterator[str]:
    palette = colours(tracks[0].summary.seconds)
    yield "<section><h2>Utterances</h2><table><tr><th>Start<th>Length<th>Emotion<th>Confidence"
    spoken = sorted(
        ((u, t.name) for t in tracks for u in t.utterances), key=lambda pair: pair[0].start
    )
    for u, name in spoken:
        yield f'<tr><td><button value="{u.start:.2f}">{clock(u.start)}</button> {name}'
        yield f'<td>{u.end - u.start:.1f} s<td><i style="background:{palette[u.emotion]}"></i>'
        yield f"{_text(u.emotion)}<td>{u.confidence:.0%}"
    yield "</table></section>"
