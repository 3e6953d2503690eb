"""The `emostream` command. A command's module imports the library only when it runs."""

import importlib
import os
from typing import Annotated

import typer

import emostream
from emostream.cli.running import run_app

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
_COMMANDS = """
    demo devices listen replay subscribe dashboard serve send keys schema
    features calibrate models train evaluate reproduce analyze
"""
for _name in _COMMANDS.split():
    app.command()(getattr(importlib.import_module(f"{__name__}.{_name}"), _name))


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"emostream {emostream.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Real-time speech emotion recognition."""


def main() -> None:
    """Run the command line."""
    # Nothing here multiplies large matrices, and BLAS's idle threads cost start-up time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    run_app(app, "emostream")
