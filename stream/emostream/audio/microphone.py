"""Microphones, through PortAudio."""

import threading
from collections.abc import Callable, Generator
from contextlib import suppress
from typing import Any

import msgspec

from emostream.arrays import Floats
from emostream.audio.gaps import GapMeter
from emostream.audio.ring import BLOCK_SECONDS, Block, RingBuffer
from emostream.audio.source import Notice
from emostream.errors import DeviceError

_POLL_SECONDS = 0.25
_SILENT_SECONDS = 1.2
_MAX_CHANNELS = 8
"""More than this is a sound server's offer to convert; the first two are then enough."""


class Device(msgspec.Struct, frozen=True):
    """An audio input."""

    number: int
    name: str
    host_api: str
    channels: int
    sample_rate: int
    default: bool


def _portaudio() -> Any:
    try:
        import sounddevice
    except OSError as error:
        raise DeviceError(
            "PortAudio is missing; install it (on Debian or Ubuntu: sudo apt install libportaudio2)"
        ) from error
    except Exception as error:  # Importing also starts PortAudio, whose own error is out of reach.
        raise DeviceError(f"PortAudio cannot start: {error}") from error
    return sounddevice


def devices() -> list[Device]:
    """Return the audio inputs."""
    portaudio = _portaudio()
    return [
        Device(
            entry["index"],
            entry["name"],
            portaudio.query_hostapis(entry["hostapi"])["name"],
            entry["max_input_channels"],
            round(entry["default_samplerate"]),
            entry["index"] == portaudio.default.device[0],
        )
        for entry in portaudio.query_devices()
        if entry["max_input_channels"]
    ]


def choose_device(wanted: int | str | None, inputs: list[Device]) -> Device:
    """Return the input with this number or this part of a name, or for None the default."""
    if not inputs:
        raise DeviceError("no microphone was found; connect one, or try `emostream demo`")
    if wanted is None:
        return next((device for device in inputs if device.default), inputs[0])
    text = str(wanted).strip().casefold()
    if text.isdecimal():
        matches = [device for device in inputs if device.number == int(text)]
    else:
        matches = [device for device in inputs if text == device.name.casefold()]
        matches = matches or [device for device in inputs if text in device.name.casefold()]
    # Windows lists each microphone once for every host API.
    matches = [device for device in matches if "WASAPI" in device.host_api] or matches
    if not matches:
        raise DeviceError(f"no microphone matches '{wanted}'; `emostream devices` lists them")
    if len(matches) > 1:
        names = ", ".join(f"{device.number} ({device.name})" for device in matches)
        raise DeviceError(f"several microphones match '{wanted}'; give a number: {names}")
    return matches[0]


class Microphone:
    """An input at its own sample rate. If it stops delivering, it is reopened by name."""

    def __init__(self, wanted: int | str | None = None) -> None:
        self._device = choose_device(wanted, devices())
        self.name, self.sample_rate = self._device.name, self._device.sample_rate
        self.channels = self._device.channels if self._device.channels <= _MAX_CHANNELS else 2

    def capture(
        self, stop: threading.Event, wanted_samples: Callable[[], int]
    ) -> Generator[Block | Notice | None]:
        """Open the device, and close it at the end. The first item is None, once it is open."""
        ring, gaps = RingBuffer(self.sample_rate, self.channels), GapMeter(self.sample_rate)
        stream, lost, waited = self._open(self._device, ring), False, 0.0
        try:
            yield None
            while not stop.is_set():
                block = ring.read(_POLL_SECONDS, wanted_samples())
                if block is not None:
                    if lost:
                        yield Notice("device_back", f"{self.name} delivers audio again")
                    lost, waited = False, 0.0
                    gap = gaps.measure(block.lost_before + len(block.samples), block.arrivals[-1])
                    yield block._replace(lost_before=block.lost_before + gap) if gap else block
                    continue
                # Counted in waits, not by the clock: a suspended process has not lost its device.
                waited += _POLL_SECONDS
                if waited < _SILENT_SECONDS and stream is not None:
                    yield None
                    continue
                yield (
                    None if lost else Notice("device_lost", f"{self.name} stopped delivering audio")
                )
                gaps.interrupt()
                _close(stream)
                stream, lost, waited = self._reopen(ring), True, 0.0
        finally:
            _close(stream)

    def _open(self, device: Device, ring: RingBuffer) -> Any:
        def callback(samples: Floats, *_: object) -> None:
            ring.write(samples)

        portaudio, stream = _portaudio(), None
        try:
            stream = portaudio.InputStream(
                device=device.number,
                samplerate=self.sample_rate,
                channels=self.channels,
                blocksize=ring.block_samples,
                dtype="float32",
                latency=2 * BLOCK_SECONDS,
                callback=callback,
            )
            stream.start()
        except portaudio.PortAudioError as error:
            _close(stream)
            raise DeviceError(f"{device.name}: cannot be opened: {error.args[0]}") from error
        return stream

    def _reopen(self, ring: RingBuffer) -> Any:
        portaudio = _portaudio()
        with suppress(portaudio.PortAudioError):
            portaudio._terminate()  # PortAudio looks for devices only when it starts.
        with suppress(portaudio.PortAudioError, DeviceError):
            portaudio._initialize()
            for device in devices():
                if (device.name, device.host_api) == (self.name, self._device.host_api):
                    return self._open(device, ring)
        return None


def _close(stream: Any) -> None:
    if stream is not None:
        stream.close(ignore_errors=True)
