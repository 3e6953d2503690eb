"""Rerunning the papers' experiments."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from emostream.errors import DataError
from emostream.outputs import replacing
from emostream_train.cache import user_cache
from emostream_train.papers.study import Study
from emostream_train.spoken import Reader

Paper = Literal["frft-lstm", "phase-space", "subband"]


def reproduce(
    paper: Paper, data: Path, output: Path, *, recipe: str | None = None, cache: Path | None = None
) -> Iterator[str]:
    """Yield Markdown tables as they are measured; leave them and the pictures in `output`.

    An interrupted run resumes fold by fold. `recipe` replaces the paper's settings.
    """
    study = Study(data, output, Reader(user_cache(cache)))
    if not data.is_dir():
        raise DataError(f"{data}: there is no such folder of corpora")
    if paper == "frft-lstm":
        from emostream_train.papers import frft_study

        lines = frft_study.report(study, recipe)
    elif paper == "subband":
        from emostream_train.papers import subband_study

        lines = subband_study.report(study, recipe)
    else:
        from emostream_train.papers import phase_study

        lines = phase_study.report(study)
    output.mkdir(parents=True, exist_ok=True)
    written = []
    for line in lines:
        written.append(line)
        yield line
    with replacing(output / f"{paper}.md") as file:
        file.write("\n".join(written).encode())
