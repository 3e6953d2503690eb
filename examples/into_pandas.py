"""Add up the seconds of each emotion, by recording: python into_pandas.py SOURCE..."""

import sys

import msgspec
import pandas as pd

from emostream import replay

table = pd.json_normalize(msgspec.to_builtins(list(replay(*sys.argv[1:], types=["utterance"]))))
table["seconds"] = table["end"] - table["start"]
print(table.groupby(["stream", "emotion"])["seconds"].sum().round(2).to_csv(), end="")
