"""Commands about models and the lexicon."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from ..values import DIMENSIONS, AffectoryError, Scales
from .shared import PATH, data_option, device_option, json_option, model_option, progress_bar, scale_option, tell


@click.command()
@click.argument("recipe")
@data_option
@click.option("--encoder", help="A Hugging Face model or a folder, in place of the recipe's.")
@click.option("-o", "--output", type=PATH, help="The new model's folder. Default: the recipe's name.")
@device_option
def train(recipe: str, data: Path | None, encoder: str | None, output: Path | None, device: str) -> None:
    """Train a model from a recipe. Run it again to go on after an interruption.

    Example: affectory train bundled --data corpora -o my-model
    """
    from ..core.training.recipe import load_recipe

    chosen = load_recipe(recipe, encoder)
    from ..core.training.run import run_recipe  # Only now: torch takes seconds, and the recipe may be wrong.

    with progress_bar("Training", "steps") as progress:
        folder = run_recipe(chosen, output or Path(chosen.name), data, device, progress)
    tell([f"Wrote {folder.name} to {folder.path}. Use it with --model."])


@click.command()
@click.argument("corpus")
@model_option
@click.option("--split", type=click.Choice(["dev", "test"]), default="test", show_default=True)
@data_option
@device_option
@json_option
def evaluate(corpus: str, as_json: bool, **options: Any) -> None:
    """Score a model on emobank, goemotions, diaries, editorials or feelings.

    Example: affectory evaluate emobank --data corpora
    """
    from ..workflows import evaluate as evaluating

    result = evaluating.evaluate(corpus, **options)
    if as_json:
        click.echo(json.dumps(asdict(result), indent=2))
        return
    click.echo(f"{result.model} on {result.corpus} {result.split}, {result.n:,} texts ({result.credit})")
    for name, estimate in result.measures.items():
        title = name.replace("_", " ").replace("f1", "F1")
        click.echo(f"{title:<12} {estimate.value:.3f}  (95% interval {estimate.low:.3f} to {estimate.high:.3f})")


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
