import csv
import shutil

import matplotlib.image
import numpy as np
import pandas as pd
import parselmouth
import pytest
import soundfile
import srt
from parselmouth.praat import call

from emostream import EmostreamError, Utterance, analyze, export, replay
from emostream.replaying import DEMO_RECORDING
from emostream.views.rows import peak
from tests.support import assert_one_clear_line, assert_same, lines, of_type, run


@pytest.fixture(scope="module")
def events():
    return list(replay(DEMO_RECORDING))


def spans(events):
    return [(u.start, u.end, u.emotion) for u in of_type(events, "utterance")]


@pytest.fixture
def written(tmp_path):
    def write(name, source=DEMO_RECORDING, **options):
        export(source, output=tmp_path / name, **options)
        return tmp_path / name

    return write


def test_json_lines_are_the_events(written, events):
    assert_same(lines(written("a.jsonl").read_bytes()), events, 0)


@pytest.mark.parametrize(
    ("rows", "kind"), [("file", "summary"), (None, "utterance"), ("estimate",) * 2]
)
def test_pandas_reads_a_row_per_event(written, events, rows, kind):
    table = pd.read_csv(written("a.csv", rows=rows))
    expected = [(e.probabilities or {}).get("sad", np.nan) for e in of_type(events, kind)]
    np.testing.assert_allclose(table["p_sad"], expected)
    assert table["error"].isna().all()


def test_audacity_labels_are_tab_separated_times_and_text(written, events):
    table = pd.read_csv(written("a.txt"), sep="\t", header=None)
    assert_same(table.to_numpy().tolist(), spans(events))


def test_the_srt_library_reads_the_subtitles(written, events):
    cues = srt.parse(written("a.srt").read_text())
    found = [(c.start.total_seconds(), c.end.total_seconds(), c.content.split()[0]) for c in cues]
    assert_same(found, spans(events))


def test_praat_reads_a_tier_for_each_channel(written, wav, speech, hostile_model):
    soundfile.write(wav, np.outer(speech, [0, 1]), 16_000)
    options = {"channels": "split", "model": hostile_model, "start": 0.5}
    grid = parselmouth.read(str(written("a.TextGrid", wav, **options)))
    assert call(grid, "Get number of intervals", 1) == 1
    queries = "Get start time of interval", "Get end time of interval", "Get label of interval"
    count = call(grid, "Get number of intervals", 2)
    found = [[call(grid, query, 2, n + 1) for query in queries] for n in range(count)]
    expected = [
        (a, b, text.replace("\x1b", "\\x1b")) for a, b, text in spans(replay(wav, **options))
    ]
    assert_same([row for row in found if row[2]], expected)


def test_the_timeline_shows_the_winning_emotion_in_its_colour(written, events, hostile_model, wav):
    from emostream.views.palette import COLOURS

    pixels = matplotlib.image.imread(written("a.png"))[..., :3]
    areas = {
        label: (np.abs(pixels - matplotlib.colors.to_rgb(colour)).max(axis=2) < 0.01).sum()
        for label, colour in COLOURS.items()
    }
    assert max(areas, key=areas.get) == of_type(events, "summary")[0].emotion
    assert written("b.png", wav, model=hostile_model).stat().st_size


def test_analyze_draws_a_picture_and_refuses_a_moment_that_is_not_there(wav):
    assert run("analyze", wav, cwd=wav.parent).returncode == 0
    loudest = matplotlib.image.imread(wav.with_name("speech-analysis.png"))
    analyze(wav, wav.with_name("other.png"), 0.05)
    assert (matplotlib.image.imread(wav.with_name("other.png")) != loudest).mean() > 0.01
    with pytest.raises(EmostreamError, match=r"only 6\.00 s"):
        analyze(wav, wav.with_name("late.png"), 9)


def test_twenty_angry_seconds_in_a_long_call_outrank_a_short_outburst():
    def call_with(angry, count):
        shares = [0.8 if 100 <= n < 100 + angry else 0.05 for n in range(100, 100 + count)]
        return [
            Utterance(1, "", n, n, 4 * n, 4 * n + 4, "", 1, {"angry": share}, None, None, False)
            for n, share in enumerate(shares)
        ]

    assert peak(call_with(5, 150), "angry") == pytest.approx(0.8)
    assert peak(call_with(1, 1), "angry") == pytest.approx(0.16)
    assert peak(call_with(0, 150), "angry") == pytest.approx(0.05)


def test_no_cell_is_a_formula_or_an_escape_code(wav, hostile_model, monkeypatch):
    monkeypatch.chdir(wav.parent)
    name = wav.rename(wav.with_name('@SUM(1);=2\n"\x1b.wav')).name
    export(name, output="a.csv", rows="file", model=hostile_model)
    with open("a.csv", newline="") as file:
        header, row = csv.reader(file)
    assert row[0] == "'@SUM(1);=2\\n\"\\x1b.wav"
    assert all(cell.isprintable() and cell[:1] not in ("=", "@") for cell in header + row)


def test_a_folder_gives_a_file_for_each_recording(wav, tmp_path):
    for name in "in/a.wav", "in/a.flac", "in/deep/b.wav":
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(wav, tmp_path / name)
    assert_one_clear_line(run("replay", "in", "-o", "all.srt", cwd=tmp_path), "{name}.srt")
    assert run("replay", "in", "-o", "out/", cwd=tmp_path).returncode == 0
    made = sorted(path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.html"))
    assert made == ["out/a.flac.html", "out/a.wav.html", "out/deep/b.html"]


@pytest.mark.parametrize("suffix", [".csv", ".txt"])
def test_an_export_replaces_neither_its_input_nor_a_finished_file(wav, suffix):
    disguised = wav.rename(wav.with_suffix(suffix))
    before = disguised.read_bytes()
    for source, words in (disguised, "also an input"), (wav, "No such file"):
        with pytest.raises(EmostreamError, match=words):
            export(source, output=disguised)
    assert [path.read_bytes() for path in wav.parent.iterdir()] == [before]


@pytest.mark.parametrize("options", [{"rows": "files"}, {"channels": "both"}])
def test_a_misspelt_choice_is_refused_by_name(written, options):
    with pytest.raises(ValueError, match=next(iter(options.values()))):
        written("a.csv", **options)
