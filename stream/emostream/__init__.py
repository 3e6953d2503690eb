"""Real-time speech emotion recognition."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from emostream.api import demo, listen, replay
    from emostream.audio.microphone import devices
    from emostream.calibration import calibrate
    from emostream.errors import EmostreamError
    from emostream.features.tables import feature_table
    from emostream.net.publisher import Publisher
    from emostream.net.subscriber import subscribe
    from emostream.recognition.events import Estimate, Event, Status, Summary, Utterance
    from emostream.recognition.model import Model
    from emostream.recognition.profile import Profile
    from emostream.recognition.recognizer import Recognizer

__version__ = "0.1.0"
__all__ = [
    "EmostreamError",
    "Estimate",
    "Event",
    "Model",
    "Profile",
    "Publisher",
    "Recognizer",
    "Status",
    "Summary",
    "Utterance",
    "calibrate",
    "demo",
    "devices",
    "feature_table",
    "listen",
    "replay",
    "subscribe",
]

# Names load when first used, so a subscriber never imports numba or ONNX Runtime.
_MODULES = {
    "api": ("demo", "listen", "replay"),
    "audio.microphone": ("devices",),
    "calibration": ("calibrate",),
    "errors": ("EmostreamError",),
    "features.tables": ("feature_table",),
    "net.publisher": ("Publisher",),
    "net.subscriber": ("subscribe",),
    "recognition.events": ("Estimate", "Event", "Status", "Summary", "Utterance"),
    "recognition.model": ("Model",),
    "recognition.profile": ("Profile",),
    "recognition.recognizer": ("Recognizer",),
}


def __getattr__(name: str) -> object:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
