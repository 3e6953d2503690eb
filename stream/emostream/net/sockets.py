"""ZeroMQ sockets that are private by default."""

import os
import socket
import stat
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager

import zmq

from emostream.errors import NetworkError
from emostream.net.addresses import require_local
from emostream.net.keys import Keys

KEYS_OR_LOOPBACK = "127.0.0.1 or keys (`emostream keys`)"
_DOMAIN = "emostream"


class _AllowList:
    def __init__(self, keys: set[bytes]) -> None:
        self._keys = keys

    def callback(self, _domain: str, key: bytes) -> bool:
        return key in self._keys


@contextmanager
def bound(
    kind: int,
    address: str,
    option: str,
    keys: Keys | None,
    insecure: bool,
    settings: Mapping[str, int],
) -> Iterator[zmq.SyncSocket]:
    """Yield a listening socket. With keys, only the allowed clients and its owner can connect."""
    require_local(address, insecure or keys is not None, KEYS_OR_LOOPBACK)
    _check_path(address)
    with ExitStack() as stack:
        context = zmq.SyncContext()
        stack.callback(context.term)
        if keys:
            from zmq.auth.thread import ThreadAuthenticator

            allowed, guard = keys.allowed() | {keys.own()[0]}, ThreadAuthenticator(context)
            guard.configure_curve_callback(_DOMAIN, _AllowList(allowed))
            guard.start()
            stack.callback(guard.stop)
        made = stack.enter_context(_socket(context, kind, address, settings))
        try:
            if keys:
                made.curve_secretkey, made.curve_server = keys.own()[1], True
                # Without a guard to ask, as while it stops, nobody gets in.
                made.zap_domain = _DOMAIN.encode()
            made.bind(address)
        except zmq.ZMQError as error:
            reason = zmq.strerror(error.errno or 0)
            raise NetworkError(f"{address}: {reason}; choose another with {option}") from None
        try:
            yield made
        finally:
            if keys and sys.is_finalizing():  # The guard's thread is frozen, and would never stop.
                stack.pop_all()


@contextmanager
def connected(
    kind: int,
    address: str,
    keys: Keys | None,
    settings: Mapping[str, int | bytes],
    prepare: Callable[[zmq.SyncSocket], None] = lambda _: None,
) -> Iterator[zmq.SyncSocket]:
    """Yield a socket that connects after `prepare`, and again whenever the connection breaks."""
    with zmq.SyncContext() as context, _socket(context, kind, address, settings) as made:
        try:
            if keys:
                made.curve_publickey, made.curve_secretkey = keys.own()
                made.curve_serverkey = keys.server_key()
            prepare(made)
            made.connect(address)
        except zmq.ZMQError as error:
            raise NetworkError(f"{address}: {zmq.strerror(error.errno or 0)}") from None
        yield made


def _socket(
    context: zmq.SyncContext, kind: int, address: str, settings: Mapping[str, int | bytes]
) -> zmq.SyncSocket:
    made = context.socket(kind)
    for name, value in {"ipv6": "[" in address, **settings}.items():
        setattr(made, name, value)
    return made


def _check_path(address: str) -> None:
    """ZeroMQ deletes whatever lies at an ipc path, be it a document or a socket in use."""
    path = address.removeprefix("ipc://")
    if path == address or not os.path.lexists(path):
        return
    if not stat.S_ISSOCK(os.lstat(path).st_mode):
        raise NetworkError(f"{address}: a file is there, and would be lost")
    with socket.socket(socket.AF_UNIX) as probe:
        if probe.connect_ex(path) == 0:
            raise NetworkError(f"{address}: Address already in use")
