"""The server's Prometheus metrics."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, start_http_server

from emostream.errors import NetworkError
from emostream.net.addresses import host_and_port, require_local

_LAG_BUCKETS = (0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 60)
_REASONS = ("malformed", "too_large", "name_in_use", "too_many_streams")


class Metrics:
    """They hold no stream's name."""

    def __init__(self) -> None:
        self.registry = own = CollectorRegistry()
        self.streams = Gauge("emostream_streams", "Open streams", registry=own)
        self.lag = Histogram(
            "emostream_lag_seconds",
            "From the arrival of audio to the publishing of its events",
            registry=own,
            buckets=_LAG_BUCKETS,
        )
        self.lost = Counter("emostream_lost_audio_seconds", "Audio missing or shed", registry=own)
        self.expired = Counter("emostream_expired_streams", "Streams that fell idle", registry=own)
        self.refusals = Counter("emostream_refusals", "Refused messages", ["reason"], registry=own)
        for reason in _REASONS:
            self.refusals.labels(reason)

    @contextmanager
    def served(self, address: str, *, insecure: bool) -> Iterator[None]:
        """Answer HTTP requests, in a thread."""
        host, port = host_and_port(address, "127.0.0.1:9464")
        require_local(address, insecure)
        try:
            server, _ = start_http_server(port, host, self.registry)
        except OSError as error:
            raise NetworkError(
                f"{address}: {error.strerror}; choose another with --metrics"
            ) from None
        with server:
            try:
                yield
            finally:
                if not sys.is_finalizing():  # By then its thread is frozen, and would never stop.
                    server.shutdown()
