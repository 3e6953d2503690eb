"""`emostream schema`."""

import json

import emostream


def schema() -> None:
    """Print the JSON Schema of the events."""
    print(json.dumps(emostream.schema(), indent=2))
