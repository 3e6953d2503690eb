"""Progress of long loops, as log lines."""

import logging
import time
from collections.abc import Collection, Iterator
from typing import TypeVar

log = logging.getLogger(__name__)

Item = TypeVar("Item")


def counted(items: Collection[Item], what: str) -> Iterator[Item]:
    """Yield the items, saying every 20 s how far it has got."""
    said = time.monotonic()
    for number, item in enumerate(items):
        if time.monotonic() - said > 20:
            log.info("%s: %d of %d", what, number, len(items))
            said = time.monotonic()
        yield item
