"""Commands about models and the lexicon."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from ..values import DIMENSIONS, AffectoryError, Scales
from .shared import (
    PATH,
    data_option,
    device_option,
    json_option,
    model_option,
    opened,
    print_table,
    progress_bar,
    scale_option,
    tell,
)


def _tell_epoch(losses: Sequence[tuple[float, float]]) -> None:
    tell([f"Epoch {len(losses)}: training loss {losses[-1][0]:.3f}, held-out loss {losses[-1][1]:.3f}"])


@click.command()
@click.argument("recipe")
@data_option
@click.option("--encoder", help="A Hugging Face model or a folder, in place of the recipe's.")
@click.option("--model", metavar="FOLDER", help="For `finetune`: the model to start from. Default: the bundled one.")
@click.option("-o", "--output", type=PATH, help="The new model's folder. Default: the recipe's name.")
@device_option
def train(
    recipe: str, data: Path | None, encoder: str | None, model: str | None, output: Path | None, device: str
) -> None:
    """Train a model from a recipe. Run it again to go on after an interruption.

    The recipe `finetune` trains an existing model on the `training` export that --data names.

    Example: affectory train bundled --data corpora -o my-model
    """
    if recipe == "finetune" and (data is None or encoder):
        raise AffectoryError("`train finetune` takes a training export as --data, and no --encoder.")
    if recipe != "finetune" and model:
        raise AffectoryError("--model is for `train finetune`. A recipe starts from its --encoder.")
    with progress_bar("Training", "steps") as progress:
        if data and recipe == "finetune":
            from ..workflows.training_set import fine_tune_on

            folder = fine_tune_on(data, model, output or Path("fine-tuned"), device, progress, _tell_epoch)
        else:
            from ..core.training.recipe import load_recipe

            chosen = load_recipe(recipe, encoder)
            from ..core.training.run import run_recipe  # Only now: torch takes seconds, and the recipe may be wrong.

            folder = run_recipe(chosen, output or Path(chosen.name), data, device, progress)
    tell([f"Wrote {folder.name} to {folder.path}. Use it with --model."])


@click.command()
@click.argument("corpus", required=False, metavar="[CORPUS|FILE]")
@click.option("--project", metavar="NAME", help="Score its model on its blind ratings.")
@scale_option
@model_option
@click.option("--split", type=click.Choice(["dev", "test"]), default="test", show_default=True)
@data_option
@device_option
@json_option
def evaluate(corpus: str | None, project: str | None, as_json: bool, **options: Any) -> None:
    """Score a model on emobank, goemotions, diaries, editorials or feelings, on a rated file, or in a project.

    Example: affectory evaluate emobank --data corpora
    """
    if project is not None and not (corpus or options["model"] or options["scale"]):
        _evaluate_project(project, as_json)
        return
    if corpus is None or project is not None:
        raise AffectoryError("Name a corpus or a rated file, or only --project, which has its own model and scales.")
    from ..workflows import evaluate as evaluating

    result = evaluating.evaluate(corpus, **options)
    if as_json:
        click.echo(json.dumps(asdict(result), indent=2))
        return
    click.echo(f"{result.model} on {result.corpus} {result.split}, {result.n:,} texts ({result.credit})")
    for name, estimate in result.measures.items():
        title = name.replace("_", " ").replace("f1", "F1")
        click.echo(f"{title:<12} {estimate.value:.3f}  (95% interval {estimate.low:.3f} to {estimate.high:.3f})")


def _evaluate_project(name: str, as_json: bool) -> None:
    from ..workflows.figures import filled_columns
    from ..workflows.trust import accuracy

    (result,) = accuracy(*opened(name))
    if as_json:
        click.echo(json.dumps(result.as_json(), indent=2))
        return
    click.echo(f"{result.version.name} on {result.method}, in scale points, with 95% intervals")
    print_table(filled_columns(result.rows()))


# Unknown options pass as arguments, so that -2 can be a valence.
@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("point", nargs=-1, type=float, metavar="[V A D]")
@click.option("--near", metavar="WORD", help="Search from this word instead of a point.")
@scale_option
@click.option("-n", "--count", type=click.IntRange(1), default=10, show_default=True)
@click.option("--all", "all_words", is_flag=True, help="Search the whole lexicon, not only its feeling words.")
@json_option
def words(
    point: tuple[float, ...], near: str | None, scale: str | None, count: int, all_words: bool, as_json: bool
) -> None:
    """List the feeling words nearest to a point or a word in VAD space.

    Example: affectory words 8 2 6
    """
    from ..workflows.words import nearest_words

    if len(point) != (len(DIMENSIONS) if near is None else 0):
        raise AffectoryError("Give three numbers (valence, arousal, dominance), or --near WORD.")
    found = nearest_words(
        point or near or "", Scales.parse(scale) if scale else Scales(), count, feelings_only=not all_words
    )
    if as_json:
        click.echo(json.dumps([asdict(word) for word in found], indent=2))
        return
    click.echo(f"{'word':<18}{'valence':>10}{'arousal':>10}{'dominance':>10}")
    for word in found:
        click.echo(f"{word.word:<18}{word.valence:>10.2f}{word.arousal:>10.2f}{word.dominance:>10.2f}")
