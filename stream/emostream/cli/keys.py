"""`emostream keys`."""

from typing import Annotated

import typer

import emostream
from emostream.cli.running import log


def keys(
    names: Annotated[
        list[str], typer.Argument(help="A name or a path for each pair.", metavar="NAME...")
    ],
) -> None:
    """Make CURVE key pairs, for servers and clients on other machines."""
    for name in names:
        log.info("hand out %s, and keep %s to yourself", *emostream.make_keys(name))
