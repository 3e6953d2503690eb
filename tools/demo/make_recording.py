"""Make the demo's synthetic recording: one Piper voice, with its pace, pitch and effort varied.

Needs `pip install piper-tts praat-parselmouth huggingface-hub scipy soundfile`. The voice is
en_US-ljspeech-medium from rhasspy/piper-voices, trained on the public-domain LJ Speech data.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import parselmouth
import soundfile
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from piper import PiperVoice, SynthesisConfig
from scipy import signal

RATE = 16_000
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
OUTPUT = Path(__file__).parents[2] / "stream" / "emostream" / "demo.opus"


class Line(NamedTuple):
    """Words and their delivery. `effort` above 0 brightens the voice, and below 0 softens it."""

    text: str
    slowness: float
    pitch_hz: float
    pitch_range: float
    effort: float


LINES = (
    Line("Hello. This is a synthetic voice, reading a few lines.", 1.0, 195, 0.7, 0.0),
    Line("We won! That is the best news I have had all year!", 0.85, 330, 1.7, 0.5),
    Line("I waited all evening, and nobody came.", 1.4, 170, 0.25, -0.7),
    Line("Stop that right now! I have told you three times!", 0.85, 270, 1.4, 0.95),
    Line("That is all. Now try it with your own voice.", 1.05, 190, 0.6, -0.1),
)


def speak(voice: PiperVoice, line: Line) -> NDArray[np.float64]:
    """Return one line at 16 kHz."""
    chunks = voice.synthesize(line.text, SynthesisConfig(length_scale=line.slowness))
    sound = parselmouth.Sound(
        np.concatenate([chunk.audio_float_array for chunk in chunks]), voice.config.sample_rate
    )
    changed = parselmouth.praat.call(
        sound, "Change gender", 100, 500, 1.0, line.pitch_hz, line.pitch_range, 1.0
    )
    samples = changed.resample(RATE).values[0]
    filters = ([1, -line.effort], [1]) if line.effort > 0 else ([1], [1, line.effort])
    tilted = signal.lfilter(*filters, samples)
    return np.asarray(tilted / np.abs(tilted).max() * (0.45 + 0.35 * line.effort))


def main() -> None:
    """Write the recording into the package."""
    model, config = (hf_hub_download("rhasspy/piper-voices", VOICE + end) for end in ("", ".json"))
    voice, pause = PiperVoice.load(model, config), np.zeros(RATE * 4 // 5)
    samples = np.concatenate(
        [pause, *(part for line in LINES for part in (speak(voice, line), pause))]
    )
    room = np.random.default_rng(0).normal(0, 3e-4, len(samples))
    soundfile.write(OUTPUT, samples + room, RATE, format="OGG", subtype="OPUS")


if __name__ == "__main__":
    main()
