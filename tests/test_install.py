import subprocess
import sys
import venv
import zipfile

import pytest

from tests.support import ROOT, lines, require


def call(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, check=False, **options)
    assert result.returncode == 0, result.stderr.decode()
    return result


@pytest.fixture(scope="module")
def elsewhere(tmp_path_factory):
    """The programs of a new environment that has the wheel and its dependencies."""
    folder = tmp_path_factory.mktemp("install")
    call(sys.executable, "-m", "build", "--wheel", "--outdir", folder, ROOT)
    (wheel,) = folder.glob("*.whl")
    packages = {
        name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist() if "-info" not in name
    }
    assert packages == {"emostream", "emostream_models", "emostream_train"}
    venv.create(folder / "env", with_pip=True)
    programs = folder / "env" / ("Scripts" if sys.platform == "win32" else "bin")
    call(programs / "pip", "install", "--no-compile", wheel)
    return programs


def test_the_wheel_replays_a_file_without_torch_and_compiles_once(elsewhere, wav):
    first, second = (
        call(elsewhere / "emostream", "replay", "--summary", wav, cwd=wav.parent) for _ in "12"
    )
    assert lines(first.stdout)[0]["emotion"]
    assert b"compiling" in first.stderr
    assert (second.stdout, second.stderr) == (first.stdout, b"")
    assert b"torch" not in call(elsewhere / "pip", "list").stdout
    refused = subprocess.run(
        [elsewhere / "emostream", "replay", "--refine", wav], capture_output=True, check=False
    )
    assert (refused.returncode, b"'refine' extra" in refused.stderr) == (1, True)


def test_an_install_from_a_git_url_replays_a_file(elsewhere, wav):
    require((ROOT / ".git").exists(), "needs a git clone")
    call(elsewhere / "pip", "install", "--force-reinstall", "--no-deps", f"git+{ROOT.as_uri()}")
    assert lines(call(elsewhere / "emostream", "replay", "--summary", wav, cwd=wav.parent).stdout)[
        0
    ]["emotion"]
