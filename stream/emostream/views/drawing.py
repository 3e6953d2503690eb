"""Pictures, through matplotlib."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from emostream.errors import OutputError, needs_extra
from emostream.outputs import replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SUFFIXES = (".png", ".svg", ".pdf")


def check_picture(path: Path) -> None:
    """Refuse, before any work is done, a picture that cannot be drawn."""
    if path.suffix.lower() not in _SUFFIXES:
        raise OutputError(f"{path}: a picture's name must end in {', '.join(_SUFFIXES)}")
    with needs_extra("plots"):
        import matplotlib  # noqa: F401


@contextmanager
def drawing(path: Path, width_inches: float, height_inches: float) -> Iterator["Figure"]:
    """Yield a figure, and then save it. Dollar signs in its text stay dollar signs."""
    check_picture(path)
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context({"text.parse_math": False}):
        figure = Figure((width_inches, height_inches), layout="constrained")
        yield figure
        with replacing(path) as file, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")  # The font lacks some scripts.
            figure.savefig(file, format=path.suffix[1:].lower(), dpi=100)
