"""Noticing that a publisher turns a subscriber's keys down."""

import logging
import sys
import time

import zmq

log = logging.getLogger(__name__)

_RETRY_SECONDS = 1
_MONITOR = "inproc://handshakes"
_FINAL = zmq.EVENT_HANDSHAKE_FAILED_AUTH | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL
"""After these, ZeroMQ never connects again by itself."""
_WATCHED = _FINAL | zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL | zmq.EVENT_HANDSHAKE_SUCCEEDED


class Handshakes:
    """How one socket's attempts to connect have ended."""

    def __init__(self, address: str) -> None:
        self._address, self._next_check, self._warned = address, 0.0, False

    def watch(self, watched: zmq.SyncSocket) -> None:
        """Take the socket, before it connects."""
        self._watched = watched
        watched.monitor(_MONITOR, _WATCHED)
        self._reports = watched.context.socket(zmq.PAIR)
        self._reports.rcvhwm = 0  # A full queue would block ZeroMQ's own thread.
        self._reports.connect(_MONITOR)

    def retry_if_refused(self) -> None:
        """Warn once, and connect again: the publisher may restart with other keys."""
        if (now := time.monotonic()) < self._next_check:
            return
        self._next_check, last = now + _RETRY_SECONDS, 0
        while self._reports.poll(0):
            last = int.from_bytes(self._reports.recv_multipart()[0][:2], sys.byteorder)
        if not last:
            return
        refused = last != zmq.EVENT_HANDSHAKE_SUCCEEDED
        if refused and not self._warned:
            log.warning(
                "%s: the connection was turned down; check --key and --server-key against the"
                " publisher's --allow and --key",
                self._address,
            )
        self._warned = refused
        if last & _FINAL:
            self._watched.disconnect(self._address)
            self._watched.connect(self._address)

    def close(self) -> None:
        """Stop watching."""
        self._watched.disable_monitor()
        self._reports.close()
