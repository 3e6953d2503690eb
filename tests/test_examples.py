import csv
import shutil
import subprocess
import sys

import msgspec
import pytest

from emostream import Publisher, replay
from tests.support import ROOT, of_type, recognise, require

EXAMPLES = ROOT / "examples"


def printed(command, address, events, count):
    with (
        Publisher(address, wait_for_subscriber=True) as publisher,
        subprocess.Popen([*command, address], stdout=subprocess.PIPE, text=True) as process,
    ):
        try:
            for event in events:
                publisher.send(event)
            return [process.stdout.readline().strip() for _ in range(count)]
        finally:
            process.kill()


def assert_prints_utterances(command, address, speech):
    events = recognise([speech])
    expected = [f"{u.start:.2f} {u.emotion}" for u in of_type(events, "utterance")]
    assert printed(command, address, events, len(expected)) == expected


def test_the_plain_subscriber(address, demo_speech):
    assert_prints_utterances(
        [sys.executable, EXAMPLES / "plain_subscriber.py"], address, demo_speech
    )


def test_the_node_subscriber(address, demo_speech, tmp_path):
    require(shutil.which("npm"), "needs Node and npm")
    install = ["npm", "install", "--silent", "--no-audit", "--prefix", tmp_path, "zeromq@6"]
    require(subprocess.run(install, check=False).returncode == 0, "needs npm's zeromq")
    script = shutil.copy(EXAMPLES / "subscriber.mjs", tmp_path)
    assert_prints_utterances(["node", script], address, demo_speech)


def test_the_alert_needs_sustained_anger(address, speech):
    estimate = recognise([speech])[60]
    events = [
        msgspec.structs.replace(
            estimate, seq=n, t=n / 25, stable_emotion="angry" if angry else None
        )
        for n, angry in enumerate([True] * 100 + [False] * 400 + [True] * 130)
    ]
    command = [sys.executable, EXAMPLES / "anger_alert.py"]
    assert printed(command, address, events, 1) == ["'audio' sounds angry at 25 s"]


def test_events_go_into_pandas(wav):
    output = subprocess.check_output([sys.executable, EXAMPLES / "into_pandas.py", wav], text=True)
    found = {row["emotion"]: float(row["seconds"]) for row in csv.DictReader(output.splitlines())}
    (summary,) = replay(wav, types=["summary"])
    assert found == pytest.approx({label: s for label, s in summary.seconds.items() if s})
