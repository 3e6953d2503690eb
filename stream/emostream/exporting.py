"""Recordings' results as files."""

import hashlib
import logging
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Unpack

import emostream
from emostream.audio.files import StrPath, read_mono
from emostream.audio.pipes import is_pipe
from emostream.errors import AudioError, OutputError
from emostream.ledger import Ledger
from emostream.outputs import check_output, replacing
from emostream.recognition.events import TYPES, VERSION, Event, Status, as_text
from emostream.recognition.model import load_model
from emostream.recognition.revisions import settled
from emostream.replaying import Batch, ReplayOptions
from emostream.views import report, timeline
from emostream.views.drawing import check_picture
from emostream.views.rows import SUFFIXES, Csv, JsonLines, Rows, row_format

log = logging.getLogger(__name__)

NAME = "{name}"
_LABELS = {".txt": timeline.audacity, ".srt": timeline.subtitles, ".textgrid": timeline.text_grid}


class _StoppedError(Exception):
    """The recording was not read to its end, so its results must not pass for whole ones."""


def export(
    *sources: StrPath, output: StrPath, rows: Rows | None = None, **options: Unpack[ReplayOptions]
) -> None:
    """Replay recordings into a file, whose suffix sets its form.

    One `.jsonl` or `.csv` takes any number of recordings, and resumes. With `{name}` in it,
    `output` is a file for each recording; a folder gets an `.html` report for each.
    """
    path = Path(output)
    if os.fspath(output).endswith(("/", os.sep)) or path.is_dir():
        path /= f"{NAME}.html"
    suffix, form = path.suffix.lower(), None
    if suffix in SUFFIXES:
        options["model"] = model = load_model(options.get("model", "default"))
        form = row_format(path, rows, model.info.labels)
    elif suffix == ".png":
        check_picture(path)
    elif suffix not in (*_LABELS, ".html"):
        known = ".jsonl, .csv, .txt, .srt, .TextGrid, .png or .html"
        raise OutputError(f"{path}: its name must end in {known}, or in / for a folder of reports")
    batch = Batch(sources, form.types if form else set(TYPES) - {"estimate"}, options)
    inputs = [*batch.paths, str(batch.parts.model.path), str(options.get("profile"))]
    from_folder = bool(batch.paths) and any(map(os.path.isdir, sources))
    with suppress(_StoppedError):
        if NAME in str(path) or (len(batch.paths) <= 1 and not (form and from_folder)):
            _write_each(batch, _targets(batch.paths, path, inputs), form)
        elif form:
            check_output(path, inputs)
            _write_table(batch, path, form, rows)
        else:
            each = path.with_name(NAME + path.suffix)
            raise OutputError(f"{path}: it holds one recording; use '{each}'")


def _targets(paths: Sequence[str], pattern: Path, inputs: Sequence[str]) -> list[Path]:
    """A name keeps its subfolders, and its suffix where another differs only in that."""
    whole = [Path(os.path.abspath("stdin" if path == "-" else path)) for path in paths]
    root = os.path.commonpath([path.parent for path in whole]) if whole else ""
    names = [path.relative_to(root) for path in whole]
    stems = Counter(str(name.with_suffix("")).casefold() for name in names)
    names = [
        n if stems[str(n.with_suffix("")).casefold()] > 1 else n.with_suffix("") for n in names
    ]
    targets = [Path(str(pattern).replace(NAME, str(name))) for name in names]
    taken = set(map(os.path.realpath, inputs))
    for target, path in zip(targets, paths, strict=True):
        if NAME in str(pattern):
            target.parent.mkdir(parents=True, exist_ok=True)
        check_output(target, [target if os.path.realpath(target) in taken else path])
    return targets


def _watched(events: Iterable[Event], batch: Batch) -> Iterator[Event]:
    for event in events:
        if isinstance(event, Status) and event.status == "damaged":
            log.warning("%s: %s", event.stream, event.detail)
        yield event
    if batch.stop.is_set():
        raise _StoppedError


def _lines(
    events: Iterable[Event], source: str, form: JsonLines | Csv, batch: Batch
) -> Iterator[bytes]:
    """A table has each utterance once: with a second pass, as that revised it."""
    events = _watched(events, batch)
    for event in settled(events) if isinstance(form, Csv) and batch.parts.refine else events:
        yield form.encode(event, source)


def _write_each(batch: Batch, targets: Sequence[Path], form: JsonLines | Csv | None) -> None:
    with closing(batch.run(batch.paths)) as recordings:
        for events, path, target in zip(recordings, batch.paths, targets, strict=False):
            with batch.reporting():
                if form:
                    with replacing(target) as file:
                        file.write(form.header)
                        file.writelines(_lines(events, as_text(path), form, batch))
                else:
                    _write_tracks(timeline.gather(_watched(events, batch)), path, target, batch)


def _write_tracks(tracks: list[timeline.Track], path: str, target: Path, batch: Batch) -> None:
    suffix, work = target.suffix.lower(), batch.work
    if suffix == ".png":
        timeline.draw(tracks, target)
        return
    if suffix != ".html":
        lines = _LABELS[suffix](tracks)
    elif is_pipe(path):
        lines = report.page(tracks, None)
    elif tracks[0].summary.duration <= report.EMBEDDED_SECONDS:
        lines = report.page(
            tracks, report.embedded(read_mono(path, work.raw, work.start, work.end))
        )
    else:
        lines = report.page(tracks, report.linked(path, target))
    with replacing(target) as file:
        file.writelines(f"{line}\n".encode() for line in lines)


def _key(path: str, settings: str) -> str:
    """Name all that decides a recording's rows."""
    state: list[object] = [os.urandom(8)] if is_pipe(path) else []
    with suppress(OSError):
        status = os.stat(path)
        state += status.st_size, status.st_mtime_ns
    described = ascii((settings, path, os.path.abspath(path), state))
    return hashlib.sha256(described.encode()).hexdigest()[:32]


def _write_table(batch: Batch, target: Path, form: JsonLines | Csv, rows: Rows | None) -> None:
    model, profile, refine = batch.parts
    settings = (
        f"{emostream.__version__} {model.digest} {profile} {bool(refine)} {batch.work} {rows}"
    )
    keys = [_key(path, settings) for path in batch.paths]
    try:
        with Ledger(target, [settings, *keys]) as ledger:
            if not ledger.kept:
                ledger.write(settings, [form.header])
            for error in filter(None, (entry.error for entry in ledger.kept)):
                with batch.reporting():
                    raise AudioError(error)
            left = list(zip(batch.paths, keys, strict=True))[max(len(ledger.kept) - 1, 0) :]
            todo = [path for path, key in left if not ledger.has(key)]
            if skipped := len(keys) - len(todo):
                log.info("%s: %d of %d recordings are done already", target, skipped, len(keys))
            with closing(batch.run(todo)) as recordings:
                for path, key in left:
                    if ledger.has(key):
                        ledger.reuse(key)
                    elif (events := next(recordings, None)) is None:
                        raise _StoppedError
                    else:
                        _add(ledger, key, as_text(path), events, form, batch)
                next(recordings, None)  # The last one counts as done only when it is left.
            ledger.finish()
    except OSError as error:
        raise OutputError(f"{target}: {error.strerror}") from None


def _add(
    ledger: Ledger,
    key: str,
    source: str,
    events: Iterable[Event],
    form: JsonLines | Csv,
    batch: Batch,
) -> None:
    with batch.reporting():
        try:
            ledger.write(key, _lines(events, source, form, batch))
        except AudioError as error:
            status = Status(VERSION, source, 0, 0.0, "error", as_text(str(error)))
            ledger.write(key, [form.encode(status, source)], status.detail)
            raise
