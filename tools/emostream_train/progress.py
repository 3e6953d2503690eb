"""Progress of long loops, as log lines."""

import logging
import time
from collections.abc import Iterable, Iterator
from operator import length_hint
from typing import TypeVar

log = logging.getLogger(__name__)

Item = TypeVar("Item")


def counted(items: Iterable[Item], what: str, total: int | None = None) -> Iterator[Item]:
    """Yield the items, saying every 5 s how far it has got."""
    said = time.monotonic()
    for number, item in enumerate(items):
        if time.monotonic() - said > 5:
            log.info("%s: %d of %d", what, number, total or length_hint(items))
            said = time.monotonic()
        yield item
