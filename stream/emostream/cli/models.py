"""`emostream models`."""

from typing import Annotated

import msgspec
import typer

from emostream.cli import options
from emostream.cli.running import wants_json
from emostream.views.text import printable


def models(
    files: Annotated[
        list[str] | None, typer.Argument(help="Model files to describe instead.")
    ] = None,
    json: options.Json = False,
) -> None:
    """List the shipped models, with their labels and terms."""
    from emostream.recognition.model import SHIPPED, Model

    for name in files or SHIPPED:
        info = Model(name).info
        facts = {"labels": info.labels, "corpora": info.corpora, "terms": info.terms}
        if wants_json(json):
            print(msgspec.json.encode({"name": name, "kind": info.kind, **facts}).decode())
            continue
        print(printable(name))
        for key, value in facts.items():
            print(printable(f"  {key:<8} {value if isinstance(value, str) else ', '.join(value)}"))
