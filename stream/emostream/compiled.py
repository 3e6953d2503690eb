"""How kernels are compiled and kept."""

import functools
import logging
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

log = logging.getLogger(__name__)

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, and is kept between runs."""
    compiled = numba.njit(function, nogil=True, error_model="numpy")
    # numba notices edits only in a kernel's own file, but names its cache after this attribute.
    function.__qualname__ += f".{_sources_stamp()}"
    try:
        compiled.enable_caching()
    except RuntimeError:  # No folder is writable, so every run compiles.
        return cast(Function, compiled)
    return cast(Function, compiled)


def part(function: Function) -> Function:
    """Compile a function that only kernels call."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "error_model": "numpy"}
    return cast(Function, numba.njit(function, **options))


def inlined(function: Function) -> Function:
    """Compile a few lines that kernels call in their inner loops."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "error_model": "numpy"}
    return cast(Function, numba.njit(function, forceinline=True, **options))


class _Announcer(event.Listener):  # type: ignore[misc]
    def __init__(self) -> None:
        self._said = False

    def on_start(self, _: event.Event) -> None:
        if not self._said:
            log.warning("compiling for this processor; that takes about half a minute, once")
            self._said = True

    def on_end(self, _: event.Event) -> None:
        """The end needs no word."""


def announcing_compilation() -> AbstractContextManager[object]:
    """Within this context, say so if a kernel has to be compiled."""
    return cast(
        AbstractContextManager[object], event.install_listener("numba:compile", _Announcer())
    )


@functools.cache
def _sources_stamp() -> str:
    sources = (Path(__file__).parent / "features").glob("*.py")
    return f"{max(int(source.stat().st_mtime) for source in sources):x}"
