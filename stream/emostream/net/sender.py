"""Sending audio to a server."""

import logging
import secrets
import threading
from contextlib import ExitStack, closing, suppress
from typing import Self

import msgspec
import numpy as np
import zmq
from numpy.typing import ArrayLike

from emostream.audio.intake import as_frames, check_count, check_rate
from emostream.audio.ring import Block
from emostream.audio.source import LiveSource, Notice
from emostream.errors import NetworkError
from emostream.net import ingest
from emostream.net.addresses import DEFAULT_INGEST, endpoint, require_local
from emostream.net.keys import Keys
from emostream.net.sockets import KEYS_OR_LOOPBACK, connected
from emostream.recognition.events import Status, as_text

log = logging.getLogger(__name__)

_PATIENCE_POLLS, _POLL_MS = 50, 200


class Sender:
    """One stream to a server. A refusal, or 10 s without a server, raises `NetworkError`."""

    def __init__(
        self,
        stream: str,
        sample_rate: int = 16_000,
        address: str = DEFAULT_INGEST,
        *,
        keys: Keys | None = None,
        insecure: bool = False,
    ) -> None:
        self.address = endpoint(address)
        require_local(self.address, insecure or keys is not None, KEYS_OR_LOOPBACK)
        self._header = ingest.Header(as_text(stream), 0, check_rate(sample_rate))
        # With its own identity, it keeps its stream's name when it has to connect again.
        settings: dict[str, int | bytes] = {"routing_id": secrets.token_hex(16).encode()}
        settings |= {"immediate": 1, "linger": 5000, "sndtimeo": _POLL_MS, "maxmsgsize": 1 << 16}
        self._resources = ExitStack()
        opened = connected(zmq.DEALER, self.address, keys, settings)
        self._socket = self._resources.enter_context(opened)

    def push(self, samples: ArrayLike) -> None:
        """Send what `Recognizer.push` takes. The first samples set the format and the channels."""
        frames = as_frames(samples)
        if not self._header.seq:
            form = "s16le" if np.asarray(samples).dtype == np.int16 else "f32le"
            self._header = msgspec.structs.replace(
                self._header, channels=frames.shape[1], format=form
            )
        if frames.shape[1] != self._header.channels:
            raise NetworkError(f"this stream has {self._header.channels} channels")
        if self._header.format == "s16le":
            frames = np.clip(frames * 2**15, -(2**15), 2**15 - 1)
        size = ingest.MAX_AUDIO_BYTES // self._header.frame_bytes
        for start in range(0, len(frames), size):
            self._send(
                frames[start : start + size].astype(ingest.DTYPES[self._header.format]).tobytes()
            )

    def skip(self, count: int) -> None:
        """Note that `count` samples were lost, so that later times stay true."""
        lost = self._header.lost_samples + check_count(count)
        self._header = msgspec.structs.replace(self._header, lost_samples=lost)

    def play(self, source: LiveSource, stop: threading.Event) -> None:
        """Send a live source's audio until it ends."""
        with closing(source.capture(stop, lambda: 1)) as items:
            for item in items:
                if isinstance(item, Block):
                    self.skip(item.lost_before)
                    self.push(item.samples)
                elif isinstance(item, Notice):
                    log.warning("%s", item.detail)

    def _send(self, audio: bytes) -> None:
        self._raise_refusal(0)
        for _ in range(_PATIENCE_POLLS):
            with suppress(zmq.Again):
                self._socket.send_multipart([msgspec.json.encode(self._header), audio])
                break
        else:
            raise NetworkError(f"{self.address}: no server takes audio there, or from this key")
        self._header = msgspec.structs.replace(
            self._header, seq=self._header.seq + 1, lost_samples=0
        )

    def _raise_refusal(self, wait_ms: int) -> None:
        if self._socket.poll(wait_ms):
            try:
                detail = msgspec.json.decode(self._socket.recv(), type=Status).detail
            except (ValueError, msgspec.MsgspecError):
                detail = "this is no emostream server"
            raise NetworkError(f"{self.address}: refused: {detail}")

    def close(self) -> None:
        """End the stream."""
        with self._resources:
            if not self._socket.closed and self._header.seq:
                self._send(b"")
                self._raise_refusal(_POLL_MS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is NetworkError:
            self._socket.linger = 0
            self._resources.close()
        self.close()
