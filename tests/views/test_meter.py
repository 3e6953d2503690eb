import shlex
import shutil
import subprocess
import tempfile

import msgspec
import pytest

from bench.processes import COMMAND
from emostream import Publisher
from tests.support import recognise, require, wait_for


@pytest.fixture
def terminal():
    """Runs a command in a real 80-column terminal, and returns a function that reads the screen."""
    require(shutil.which("tmux"), "needs tmux")
    with tempfile.TemporaryDirectory() as folder:
        tmux = ["tmux", "-u", "-f", "/dev/null", "-S", f"{folder}/s"]

        def open_(*arguments):
            line = (
                f"NO_COLOR=1 {shlex.join([*COMMAND, *map(str, arguments)])}; echo exit $?; sleep 60"
            )
            subprocess.run([*tmux, "new", "-d", "-x", "80", "-y", "24", line], check=True)
            return lambda: subprocess.check_output([*tmux, "capture-pane", "-p"], encoding="utf-8")

        yield open_
        subprocess.run([*tmux, "kill-server"], check=False)


def test_a_terminal_gets_a_meter_and_then_the_summary(terminal, wav, address):
    screen = terminal("replay", "--realtime", "--publish", address, wav)
    shown = wait_for(
        lambda: (text := screen()) and "speech:" in text and "last 30 s" in text and text
    )
    assert all(word in shown for word in ("level", "neutral", "surprised", "█"))
    assert "{" not in shown
    words = wait_for(lambda: "exit 0" in screen() and screen()).split()
    assert "of speech in 6.0 s" in " ".join(words)  # Where it wraps depends on the file's path.


def test_names_stay_text(terminal, address, speech):
    screen, name = terminal("subscribe", address), "[red]a\x1b[2J\nb"
    estimate = msgspec.structs.replace(recognise([speech])[50], stream=name)
    with Publisher(address) as publisher:
        wait_for(lambda: publisher.send(estimate) and "[red]a\\x1b[2J\\nb" in screen())


def test_a_muted_microphone_and_a_dead_publisher_get_plain_hints(terminal, room, start, address):
    process = start("listen", "--publish", address, env=room.env, stdout=subprocess.DEVNULL)
    screen = terminal("subscribe", address)
    wait_for(lambda: "is the microphone muted" in screen())
    process.kill()
    wait_for(lambda: "publisher has been silent" in screen())


def test_long_work_shows_progress(terminal, wav):
    for n in range(899):
        wav.with_name(f"{n}.wav").hardlink_to(wav)
    screen = terminal("replay", wav.parent, "-o", wav.with_suffix(".csv"))
    wait_for(lambda: "of 900 recordings" in screen())
