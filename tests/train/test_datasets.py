import csv
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from emostream import EmostreamError
from emostream_train.corpora import Clip, Corpora
from emostream_train.datasets import load_clips
from emostream_train.splits import split

ROWS = [(f"clips/{who} {n}ü.wav", label, who) for who in "abc" for n, label in enumerate("xy" * 3)]


@pytest.fixture
def table(tmp_path):
    (tmp_path / "clips").mkdir()
    for path, _, _ in ROWS:
        (tmp_path / path).touch()

    def write(rows=ROWS, header="path,emotion,speaker", joiner=",", encoding="utf-8", end="\n"):
        text = end.join([header, *map(joiner.join, rows)])
        (tmp_path / "t.csv").write_bytes(text.encode(encoding))
        return tmp_path / "t.csv"

    return write


@pytest.mark.parametrize(
    "saved",
    [
        {"header": "path;emotion;speaker", "joiner": ";", "encoding": "utf-8-sig", "end": "\r\n"},
        {"header": " Path \t EMOTION\tSpeaker ", "joiner": " \t ", "end": "\r"},
        {"header": "My clips, spring;,,\n,,\npath,emotion,speaker,,", "end": ",,\n,,\n\n"},
        {"rows": [(p.replace("/", "\\").upper(), e.upper(), s.upper()) for p, e, s in ROWS]},
        {"rows": [("C:\\Users\\me\\" + p.replace("/", "\\"), e, s) for p, e, s in ROWS]},
        {"rows": [(p.replace("ü", "u\u0308"), f' "{e}"', s) for p, e, s in ROWS]},
        {"rows": [*ROWS[::-1], ROWS[0]]},
    ],
)
def test_a_table_as_spreadsheets_save_it_equals_a_clean_one(table, saved):
    clean = load_clips(table())
    assert (len(clean), load_clips(table(**saved))) == (len(ROWS), clean)


@pytest.mark.parametrize(
    ("saved", "words"),
    [
        ({"encoding": "cp1252"}, "CSV UTF-8"),
        ({"encoding": "utf-16"}, "CSV UTF-8"),
        ({"header": "file,label"}, "path and emotion"),
        ({"header": "path,emotion,emotion"}, "two columns"),
        ({"rows": [*ROWS, ("gone.wav", "x", "a"), ("lost.wav", "x", "a")]}, "gone.wav.*lost.wav"),
        ({"rows": [*ROWS, (ROWS[0][0], "y", "a")]}, "disagree"),
        ({"rows": [(ROWS[0][0], "", "a")]}, "line 2: the emotion is empty"),
        ({"rows": [(ROWS[0][0], "x", "a", "b")]}, "line 2.*stray"),
        ({"rows": [(ROWS[0][0], "x", ""), *ROWS[1:]]}, "speaker in every row"),
        ({"rows": ROWS[:6]}, "x has 3, y has 3.*only one speaker"),
    ],
)
def test_what_is_wrong_with_a_table_is_named(table, saved, words):
    with pytest.raises(EmostreamError, match=words):
        split(load_clips(table(**saved)), (0.2, 0))


@settings(max_examples=200)
@given(text=st.text(',;"\n\r\\/:.\0 ac', max_size=40))
def test_any_table_is_read_or_refused(tmp_path_factory, text):
    table = tmp_path_factory.getbasetemp() / "any.csv"
    table.write_text(f"path,emotion\n{text}")
    with pytest.raises(EmostreamError):  # None of its files can exist.
        load_clips(table)


def test_folders_name_emotions_and_then_speakers(tmp_path):
    for name in "Cross/ann/1.wav", "Cross/bo/1.wav", "glad/ann/1.mp3", "glad/ann/notes.txt":
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    found = [(clip.emotion, clip.speaker) for clip in load_clips(tmp_path)]
    assert found == [("cross", "ann"), ("cross", "bo"), ("glad", "ann")]


def test_a_download_that_holds_a_clip_twice_gives_it_once(tmp_path):
    for name in "AudioMP3/1001_DFA_ANG_XX.mp3", "AudioWAV/1001_DFA_ANG_XX.wav":
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).touch()
    assert load_clips(tmp_path) == [
        Clip(tmp_path / name, "crema-d", "crema-d-1001", "", "angry", "")
    ]


@pytest.mark.parametrize("corpus", ["ravdess", "emodb", "crema-d", "nemo"])
def test_the_corpora_are_read_by_their_names_as_their_manifest_lists_them(corpora, corpus):
    listed = Corpora(corpora).clips(["train", "dev", "test"], [corpus])
    ours, theirs = (
        {(c.path, c.speaker, c.emotion) for c in cs}
        for cs in (load_clips(corpora / corpus), listed)
    )
    assert ours == theirs


def test_the_actor_folds_are_the_published_ones(corpora):
    from emostream_train.papers.frft_study import folds

    with (corpora / "manifest.csv").open() as file:
        published = {row["speaker"]: row["fold"] for row in csv.DictReader(file)}
    clips = load_clips(corpora / "ravdess")
    protocols = folds(clips)
    for number, (train, validation, test) in enumerate(protocols["actor"]):
        assert {published[clips[i].speaker] for i in test} == {str(number)}
        assert sorted([*train, *validation, *test]) == list(range(1440))
    assert {tuple(map(len, fold)) for fold in protocols["random"]} == {(1166, 130, 144)}


@given(st.integers(2, 30), st.booleans())
def test_a_split_keeps_speakers_apart_unless_told_otherwise(speakers, mixed):
    clips = [
        Clip(f"{s} {n}", "", f"s{s}", "", "xy"[n % 2], "")
        for s in range(speakers)
        for n in range(20)
    ]
    parts = split(clips, (0.2, 0.2), mix_speakers=mixed)
    assert Counter(clip for part in parts for clip in part) == Counter(clips)
    voices = [{clip.speaker for clip in part} for part in parts]
    assert parts.validation
    assert (sum(map(len, voices)) > speakers) == mixed
