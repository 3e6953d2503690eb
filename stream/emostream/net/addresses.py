"""Addresses, and which of them stay on this machine."""

import ipaddress

from emostream.errors import NetworkError

DEFAULT_ADDRESS = "tcp://127.0.0.1:5556"
DEFAULT_INGEST = "tcp://127.0.0.1:5557"
DEFAULT_PORT = 8556
"""The dashboard's."""


def host_and_port(address: str, example: str) -> tuple[str, int]:
    """Read `PORT`, `HOST:PORT` or `SCHEME://HOST:PORT`. No host means this machine."""
    host, _, port = address.rpartition("://")[2].rpartition(":")
    if not (port.isascii() and port.isdecimal() and len(port) <= 5 and 0 < int(port) < 2**16):
        raise NetworkError(f"{address}: not an address; write it like {example}")
    return "127.0.0.1" if host in ("", "localhost") else host.strip("[]"), int(port)


def endpoint(address: str) -> str:
    """Check an address for ZeroMQ, which binds to no names and wraps large ports around."""
    scheme, _, rest = address.partition("://")
    if scheme == "ipc" and rest:
        return address
    if scheme != "tcp":
        raise NetworkError(f"{address}: not an address; write it like {DEFAULT_ADDRESS}")
    host, port = host_and_port(address, DEFAULT_ADDRESS)
    return f"tcp://[{host}]:{port}" if ":" in host else f"tcp://{host}:{port}"


def is_loopback(host: str) -> bool:
    """Return whether a host is this machine, by a name that no one else can use."""
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def require_local(address: str, insecure: bool, remedy: str = "127.0.0.1") -> None:
    """Refuse an unprotected address beyond this machine, unless the user accepts the risk."""
    if insecure or address.startswith("ipc://"):
        return
    if not is_loopback(host_and_port(address, DEFAULT_ADDRESS)[0]):
        raise NetworkError(
            f"{address}: others on the network could listen in there;"
            f" use {remedy}, or accept that with --insecure"
        )
