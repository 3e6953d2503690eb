"""A progress bar on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress


@contextmanager
def progress_bar() -> Iterator[Callable[[float, int], None]]:
    """Yield a function that takes how many recordings are done, and their number."""
    console, shares_terminal = Console(stderr=True), sys.stdout.isatty()
    with Progress(console=console, transient=True, redirect_stdout=shares_terminal) as progress:
        task = progress.add_task("reading", total=None)

        def show(done: float, total: int) -> None:
            text = f"{int(done)} of {total} recordings"
            progress.update(task, description=text, completed=done, total=total)

        yield show
