"""`emostream devices`."""

import msgspec

import emostream
from emostream.cli import options
from emostream.cli.running import wants_json
from emostream.errors import DeviceError
from emostream.views.text import printable


def devices(json: options.Json = False) -> None:
    """List the microphones. A star marks the default."""
    found = emostream.devices()
    if not found:
        raise DeviceError("no microphone was found")
    for device in found:
        mark = "*" if device.default else " "
        details = f"{device.host_api}, {device.channels} channels, {device.sample_rate} Hz"
        line = printable(f"{mark}{device.number:3}  {device.name}  ({details})")
        print(msgspec.json.encode(device).decode() if wants_json(json) else line)
