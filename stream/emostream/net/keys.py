"""CURVE keys, in ZeroMQ's certificate files."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import zmq

from emostream.errors import NetworkError, OutputError

_MAX_BYTES = 10_000
_KEY_CHARACTERS = 40


@dataclass(frozen=True)
class Keys:
    """One's own `.key_secret` file, and the `.key` files of the other side.

    A server names the clients that it will `allow`, by file or folder; a client names its `server`.
    """

    secret: str | os.PathLike[str]
    allow: Sequence[str | os.PathLike[str]] = ()
    server: str | os.PathLike[str] | None = None

    def own(self) -> tuple[bytes, bytes]:
        """Return the public key and the secret one."""
        public, secret = _load(Path(self.secret))
        if secret is None:
            raise NetworkError(f"{self.secret}: this is a public key; give the .key_secret file")
        return public, secret

    def allowed(self) -> set[bytes]:
        """Return the clients' public keys."""
        places = map(Path, self.allow)
        files = [file for p in places for file in (p.glob("*.key") if p.is_dir() else [p])]
        if not files:
            raise NetworkError(
                "no client is allowed; give --allow a .key file, or a folder of them"
            )
        return {_load(file)[0] for file in files}

    def server_key(self) -> bytes:
        """Return the server's public key."""
        if self.server is None:
            raise NetworkError(
                "a client with a key also needs --server-key, the server's .key file"
            )
        return _load(Path(self.server))[0]


def make_keys(name: str | os.PathLike[str]) -> tuple[Path, Path]:
    """Write `NAME.key`, to hand out, and `NAME.key_secret`, which only its owner can read."""
    paths = Path(f"{name}.key"), Path(f"{name}.key_secret")
    if taken := [path for path in paths if os.path.lexists(path)]:
        raise OutputError(f"{taken[0]}: it exists, and a key is never replaced")
    public, secret = (key.decode() for key in zmq.curve_keypair())
    shared = f'metadata\ncurve\n    public-key = "{public}"\n'
    paths[0].parent.mkdir(parents=True, exist_ok=True)
    # zmq.auth would create the secret file readable by all.
    with open(paths[1], "x", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
        file.write(f'{shared}    secret-key = "{secret}"\n')
    paths[0].write_text(shared)
    return paths


def _load(path: Path) -> tuple[bytes, bytes | None]:
    from zmq.auth import load_certificate  # It brings asyncio, which most runs do without.

    try:
        keys = load_certificate(path) if path.stat().st_size <= _MAX_BYTES else (b"", None)
    except OSError as error:
        raise NetworkError(f"{path}: {error.strerror or 'not a file'}") from None
    except (ValueError, IndexError):
        keys = b"", None
    if any(len(key) != _KEY_CHARACTERS for key in keys if key is not None):
        raise NetworkError(f"{path}: not a key; `emostream keys` makes them")
    return keys
