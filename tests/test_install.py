import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest

from emostream import replay
from tests.support import ROOT, assert_same, lines, of_type, require

PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def call(*command, **options):
    result = subprocess.run(list(map(str, command)), check=False, **PIPES, **options)
    assert result.returncode == 0, result.stderr.decode()
    return result


@pytest.fixture(scope="module")
def clone():
    """A fresh clone after the README's first command, and what that printed."""
    require((ROOT / ".git").exists() and shutil.which("make"), "needs a git clone, and make")
    with tempfile.TemporaryDirectory() as folder:
        call("git", "clone", ROOT, f"{folder}/clone")
        command = re.search(r"```sh\n([^#\n]*)", (ROOT / "README.md").read_text())[1]
        env = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
        yield Path(folder, "clone"), call(*command.split(), cwd=f"{folder}/clone", env=env)


def test_the_readmes_first_command_sets_up_and_runs_the_demo_without_torch(clone):
    folder, result = clone
    assert b"compiling" in result.stderr
    assert len(of_type(lines(result.stdout), "utterance")) > 2
    assert b"torch" not in call(folder / ".venv/bin/pip", "list").stdout
    for arguments, extra in (["demo", "--refine"], "refine"), (["dashboard"], "dashboard"):
        refused = subprocess.run([folder / ".venv/bin/emostream", *arguments], check=False, **PIPES)
        assert (refused.returncode, f"'{extra}' extra" in refused.stderr.decode()) == (1, True)


def test_the_readmes_python_example_runs(clone, wav):
    code = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    shutil.copy(wav, wav.with_name("call.mp3"))
    printed = call(clone[0] / ".venv/bin/python", "-c", code, cwd=wav.parent).stdout.decode()
    assert of_type(replay(wav), "utterance")[0].emotion in printed


def test_after_an_install_from_a_git_url_two_first_runs_at_once_agree(clone, wav):
    programs = clone[0] / ".venv/bin"
    call(programs / "pip", "install", "--force-reinstall", "--no-deps", f"git+{clone[0].as_uri()}")
    command = [programs / "emostream", "replay", "--summary", wav]
    both = [subprocess.Popen(command, cwd=wav.parent, **PIPES) for _ in range(2)]
    outputs = [process.communicate()[0] for process in both]
    third = call(*command, cwd=wav.parent)
    assert (outputs, third.stderr) == ([third.stdout] * 2, b"")
    assert lines(third.stdout)[0]["emotion"]


def test_the_wheel_runs_where_nothing_is_writable_and_on_any_processor(clone, wav):
    folder, programs = clone[0].parent, clone[0] / ".venv/bin"
    call(sys.executable, "-m", "build", "--wheel", "--outdir", folder, ROOT)
    (wheel,) = folder.glob("*.whl")
    tops = {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist() if "-info" not in name}
    assert tops == {"emostream", "emostream_models", "emostream_train"}
    call(programs / "pip", "install", "--force-reinstall", "--no-deps", wheel)
    recording = shutil.copy(wav, folder)
    call("chmod", "-R", "a-w", folder)
    cached = set(clone[0].rglob("*.nb?"))
    env = {"HOME": str(folder), "NUMBA_CPU_NAME": "generic", "PATH": os.environ["PATH"]}
    powerless = ["setpriv", "--bounding-set=-dac_override"] * (os.getuid() == 0)
    result = call(*powerless, programs / "emostream", "replay", "--summary", recording, env=env)
    assert set(clone[0].rglob("*.nb?")) == cached
    expected = next(replay(wav, types=["summary"])).probabilities
    assert_same(lines(result.stdout)[0]["probabilities"], expected, 0.02)
