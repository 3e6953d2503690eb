"""Real-time speech emotion recognition."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from emostream.audio.files import Raw
    from emostream.audio.microphone import devices
    from emostream.calibration import calibrate
    from emostream.errors import EmostreamError
    from emostream.exporting import export
    from emostream.features.tables import feature_table
    from emostream.listening import listen
    from emostream.net.keys import Keys, make_keys
    from emostream.net.osc import OscForwarder
    from emostream.net.publisher import Publisher
    from emostream.net.sender import Sender
    from emostream.net.server import Server
    from emostream.net.subscriber import subscribe
    from emostream.recognition.events import Estimate, Event, Status, Summary, Utterance, schema
    from emostream.recognition.model import Model
    from emostream.recognition.profile import Profile
    from emostream.recognition.recognizer import Recognizer
    from emostream.replaying import demo, replay
    from emostream.sending import send
    from emostream.views.analysis import analyze
    from emostream.views.dashboard import Dashboard

__version__ = "0.1.0"
__all__ = [
    "Dashboard",
    "EmostreamError",
    "Estimate",
    "Event",
    "Keys",
    "Model",
    "OscForwarder",
    "Profile",
    "Publisher",
    "Raw",
    "Recognizer",
    "Sender",
    "Server",
    "Status",
    "Summary",
    "Utterance",
    "analyze",
    "calibrate",
    "demo",
    "devices",
    "export",
    "feature_table",
    "listen",
    "make_keys",
    "replay",
    "schema",
    "send",
    "subscribe",
]

# Names load when first used, so a subscriber never imports numba or ONNX Runtime.
_MODULES = {
    "audio.files": ("Raw",),
    "audio.microphone": ("devices",),
    "calibration": ("calibrate",),
    "errors": ("EmostreamError",),
    "exporting": ("export",),
    "features.tables": ("feature_table",),
    "listening": ("listen",),
    "net.keys": ("Keys", "make_keys"),
    "net.osc": ("OscForwarder",),
    "net.publisher": ("Publisher",),
    "net.sender": ("Sender",),
    "net.server": ("Server",),
    "net.subscriber": ("subscribe",),
    "recognition.events": ("Estimate", "Event", "Status", "Summary", "Utterance", "schema"),
    "recognition.model": ("Model",),
    "recognition.profile": ("Profile",),
    "recognition.recognizer": ("Recognizer",),
    "replaying": ("demo", "replay"),
    "sending": ("send",),
    "views.analysis": ("analyze",),
    "views.dashboard": ("Dashboard",),
}


def __getattr__(name: str) -> object:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
