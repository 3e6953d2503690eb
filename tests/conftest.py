import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import huggingface_hub
import hypothesis
import numpy as np
import onnx
import pytest
import soundfile
import zmq

from bench.chromium import chromium
from bench.processes import COMMAND, free_address
from bench.room import Room
from emostream import Model, Recognizer
from emostream.audio.files import read_mono
from emostream.replaying import DEMO_RECORDING
from tests.support import ROOT, require

hypothesis.settings.register_profile(
    "quick", derandomize=True, max_examples=25, deadline=None, database=None
)
hypothesis.settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def compiled():
    """Compile once, here, so that no command under test has to."""
    Recognizer()


@pytest.fixture(scope="session")
def demo_speech():
    return np.hstack([*read_mono(DEMO_RECORDING)])


@pytest.fixture(scope="session")
def speech(demo_speech):
    """Six seconds of the synthetic voice at 16 kHz, with a pause at each end."""
    return demo_speech[: 16_000 * 6]


@pytest.fixture
def wav(tmp_path, speech):
    path = tmp_path / "speech.wav"
    soundfile.write(path, speech, 16_000)
    return path


@pytest.fixture(scope="session")
def corpora():
    root = Path(os.environ.get("EMOSTREAM_DATA", ROOT.parent / "shared" / "data"))
    require((root / "manifest.csv").exists(), "needs the corpora; set EMOSTREAM_DATA")
    return root


@pytest.fixture(scope="session")
def encoder_folder():
    weights = huggingface_hub.try_to_load_from_cache("openai/whisper-small", "model.safetensors")
    require(isinstance(weights, str), "needs the encoder that a first --refine downloads")
    return Path(weights).parent


@pytest.fixture(scope="session")
def browser():
    driver = shutil.which("chromedriver")
    require(driver, "needs Chromium and chromedriver")
    with chromium(driver) as made:
        yield made


@pytest.fixture(scope="session")
def hostile_model(tmp_path_factory):
    """The default model, with labels that would be markup, escape codes or formulas."""
    graph = onnx.load(Model().path)
    (entry,) = graph.metadata_props
    labels = [f'=<img src=x onerror="document.title={n}">\x1b[2J$^$' for n in range(8)]
    entry.value = json.dumps(json.loads(entry.value) | {"labels": labels})
    path = tmp_path_factory.mktemp("model") / "hostile.onnx"
    onnx.save(graph, path)
    return path


@pytest.fixture
def address():
    return free_address()


@pytest.fixture
def subscriber(address):
    """A plain pyzmq client."""
    with zmq.Context() as context, context.socket(zmq.SUB) as client:
        client.linger, client.rcvtimeo, client.reconnect_ivl = 0, 30_000, 10
        client.subscribe("")
        client.connect(address)
        yield client


@pytest.fixture
def start():
    """Start commands, and make sure that they end."""
    processes = []

    def start_one(*arguments, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        processes.append(subprocess.Popen([*COMMAND, *map(str, arguments)], **pipes | options))
        return processes[-1]

    yield start_one
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture
def room():
    require(shutil.which("pulseaudio") and shutil.which("paplay"), "needs PulseAudio")
    # pytest's own folders have names too long for a socket.
    with tempfile.TemporaryDirectory() as folder, Room(folder) as made:
        yield made
