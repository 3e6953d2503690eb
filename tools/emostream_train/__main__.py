"""`python -m emostream_train`: rebuild the shipped models, and measure them."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

import torch
import typer

from emostream.cli.running import run_app
from emostream.errors import DataError
from emostream.outputs import check_output
from emostream.recognition.model import load_model
from emostream.recognition.refiner import Head, Refiner, head_path
from emostream_train import experiments, trials
from emostream_train.cache import Cache
from emostream_train.card import card_figures, uar_table
from emostream_train.corpora import Corpora
from emostream_train.examples import Material
from emostream_train.recipe import SpeechRecipe, load_recipe
from emostream_train.scoring import calibration_error, uar_by_corpus
from emostream_train.train_emotion import train_emotion
from emostream_train.train_refiner import train_head
from emostream_train.train_speech import train_speech

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)

Split = Annotated[Literal["dev", "test"], typer.Option(help="Choose by dev; report test.")]


@app.callback()
def prepare(
    context: typer.Context,
    data: Annotated[Path, typer.Option(help="The folder with manifest.csv and the corpora.")],
    cache: Annotated[Path, typer.Option(help="For features and checkpoints.")] = Path("cache"),
) -> None:
    """Rebuild the shipped models, and measure them. An interrupted run resumes."""
    torch.set_num_threads(1)  # The networks are too small to gain from more.
    context.obj = Material(Corpora(data.resolve()), Cache(cache))


@app.command()
def build(
    context: typer.Context, recipe: str, output: Annotated[Path, typer.Option("--output", "-o")]
) -> None:
    """Train a recipe, given by name or as a file. An emotion model also gets NAME-refine.npz."""
    material: Material = context.obj
    check_output(output, [recipe])
    loaded = load_recipe(recipe)
    if isinstance(loaded, SpeechRecipe):
        train_speech(loaded, material.corpora, material.cache, output)
        return
    train_emotion(loaded, material, output)
    head = train_head(loaded, material, material.clips(loaded))
    head.save(head_path(output))


@app.command()
def card(context: typer.Context, model: str, split: Split = "test") -> None:
    """Print the figures of a model's card."""
    _print(card_figures(load_model(model), context.obj.corpora, context.obj.cache, split))


@app.command()
def refined(context: typer.Context, model: str, split: Split = "test") -> None:
    """Print a model's scores with the second pass, using the head that was built with it."""
    loaded, material = load_model(model), context.obj
    if not (path := head_path(loaded.path)).is_file():
        raise DataError(f"{path}: the model's own head is missing; `build` writes it")
    refiner = Refiner(loaded, head=Head.load(path))
    clips = material.corpora.scored([split], loaded.info.labels)
    verdicts = trials.judge(clips, material.cache, model=loaded, refine=refiner)
    _print(uar_table([("with --refine", uar_by_corpus(verdicts))]))
    print(f"\nexpected calibration error {calibration_error(verdicts):.3f}")


@app.command()
def folds(context: typer.Context) -> None:
    """Retrain without each of RAVDESS's five actor folds, and score it."""
    _print(experiments.actor_folds(context.obj))


@app.command()
def left_out(context: typer.Context, corpora: list[str]) -> None:
    """Retrain without each of these corpora, and score it."""
    for corpus in corpora:
        _print([*experiments.left_out(context.obj, corpus), ""])


@app.command()
def ablations(context: typer.Context, recipe: str = "short") -> None:
    """Retrain without the FrFT order, and without the phase-space features."""
    _print(experiments.ablations(context.obj, recipe))


def _print(lines: Iterable[str]) -> None:
    for line in lines:
        print(line, flush=True)


if __name__ == "__main__":
    run_app(app, "python -m emostream_train")
