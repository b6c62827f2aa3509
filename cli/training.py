"""Commands that train models and score them."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import click

from ..storage.files.reading import open_table
from ..storage.files.table import ReadOptions
from ..values import AffectoryError, Scales, untrained_note
from .shared import (
    PATH,
    data_option,
    device_option,
    emotions_option,
    json_option,
    lexicon_option,
    model_option,
    opened,
    print_table,
    progress_bar,
    reading_options,
    scale_option,
    tell,
    text_column_option,
)

encoder_option = click.option("--encoder", help="A Hugging Face model or a folder, in place of the recipe's.")
_TAKEN_BY = {
    "finetune": {"model"},
    "own-emotions": {
        "encoder",
        "lexicon",
        "seed",
        "epochs",
        "text_column",
        "label_column",
        "emotions",
        "place",
        "dry_run",
    },
}
_TAKEN_BY_OTHERS = {"small", "encoder", "corpus", "lexicon", "seed", "share", "epochs"}


def _tell_epoch(losses: Sequence[tuple[float, float]]) -> None:
    tell([f"Epoch {len(losses)}: training loss {losses[-1][0]:.3f}, held-out loss {losses[-1][1]:.3f}"])


@click.command()
@click.argument("recipe")
@data_option
@click.option("-o", "--output", type=PATH, help="The new model's folder. Default: the recipe's name.")
@device_option
@encoder_option
@click.option("--small", is_flag=True, default=None, help="Use the small encoder and its settings, as for a CPU.")
@click.option("--corpus", metavar="NAME", help="The corpus of category labels, in place of the recipe's.")
@lexicon_option
@click.option("--seed", type=click.IntRange(0, 2**32))
@click.option("--share", type=click.FloatRange(0, 1, min_open=True), help="Of the training split, such as 0.05.")
@click.option("--epochs", type=click.IntRange(1), help="Of the last stage.")
@click.option("--model", metavar="FOLDER", help="finetune: the model to start from. Default: the bundled one.")
@text_column_option
@click.option("--label-column", metavar="COLUMN", help="own-emotions: the column of labels. Default: guessed.")
@emotions_option
@click.option("--place", multiple=True, metavar="LABEL=V,A,D", help="own-emotions: move a label, on 1..9.")
@click.option("--dry-run", is_flag=True, default=None, help="own-emotions: only show where the labels lie.")
@reading_options
def train(
    recipe: str, data: Path | None, output: Path | None, device: str, reading: ReadOptions, **options: Any
) -> None:
    """Train a model from a recipe. Run it again to go on after an interruption.

    `finetune` trains an existing model on the `training` export that --data names. `own-emotions` trains one on a
    file with category labels.

    Example: affectory train kea-sentence --small --corpus goemotions --lexicon built-in --data corpora
    """
    given = {name: value for name, value in options.items() if value not in (None, ())}
    if stray := given.keys() - _TAKEN_BY.get(recipe, _TAKEN_BY_OTHERS):
        raise AffectoryError(f"`train {recipe}` takes no --{min(stray).replace('_', '-')}. Leave it out.")
    if recipe in _TAKEN_BY and data is None:
        raise AffectoryError(f"`train {recipe}` needs a file to learn from. Name it with --data.")
    with progress_bar("Training", "steps") as progress:
        if data and recipe == "finetune":
            from ..workflows.training_set import fine_tune_on

            folder = fine_tune_on(data, options["model"], output or Path("fine-tuned"), device, progress, _tell_epoch)
        elif data and recipe == "own-emotions":
            from ..workflows import own_emotions

            text, label = given.pop("text_column", None), given.pop("label_column", None)
            with open_table(data, reading, [text, label]) as table:
                corpus = own_emotions.read_labelled(table, text, label, given.pop("emotions", None))
            moved = own_emotions.parse_places(given.pop("place", ()))
            places = own_emotions.places_of(corpus, given.pop("lexicon", None), moved, Scales())
            tell(table.notes)
            print_table(own_emotions.place_rows(corpus, places, Scales()))
            if given.pop("dry_run", False):
                return
            chosen = own_emotions.own_recipe(places, **given)
            folder = own_emotions.train_on(corpus, chosen, output or Path(chosen.name), device, progress)
        else:
            from ..core.training.corpora import load_corpus
            from ..core.training.recipe import Variation, load_recipe

            chosen = load_recipe(recipe, Variation(**given))
            from ..core.training.run import run_recipe  # Only now: torch takes seconds, and the recipe may be wrong.

            folder = run_recipe(chosen, output or Path(chosen.name), partial(load_corpus, data=data), device, progress)
    tell([f"Wrote {folder.name} to {folder.path}. Use it with --model."])


@click.command()
@click.argument("tables", nargs=-1, metavar="[TABLE]...")
@click.option("-o", "--output", type=PATH, default="results", show_default=True, help="The folder of results.")
@click.option("--small/--full", default=True, help="The small encoder (the default), or the papers' own, for a GPU.")
@click.option("--seeds", type=click.IntRange(0), default=1, show_default=True, help="0 only writes the tables.")
@click.option("--row", "rows", multiple=True, metavar="TITLE", help="Run only this row.")
@encoder_option
@data_option
@device_option
def reproduce(tables: tuple[str, ...], **options: Any) -> None:
    """Run the papers' tables, and write each beside the paper's figures. With no table, list them.

    Example: affectory reproduce zero-shot --data corpora --seeds 3
    """
    from ..core.training.tables import paper_tables
    from ..workflows import reproduce as reproducing

    if not tables:
        print_table([{"Table": name, "About": own.about} for name, own in paper_tables().items()])
    for name in tables:
        with progress_bar("Training", "steps") as progress:
            page = reproducing.reproduce(name, reproducing.Reproduction(**options), lambda own: tell([own]), progress)
        click.echo(page.read_text(encoding="utf-8"))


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
    """Score a model on a corpus such as emobank or goemotions, on a rated file, or in a project.

    Example: affectory evaluate emobank --data corpora
    """
    if project is not None and not (corpus or options["model"] or options["scale"]):
        _evaluate_project(project, as_json)
        return
    if corpus is None or project is not None:
        raise AffectoryError("Name a corpus or a rated file, or only --project, which has its own model and scales.")
    from ..core.measures import TITLES
    from ..workflows import evaluate as evaluating

    result = evaluating.evaluate(corpus, **options)
    if as_json:
        click.echo(json.dumps(asdict(result), indent=2))
        return
    click.echo(f"{result.model} on {result.corpus} {result.split}, {result.n:,} texts ({result.credit})")
    for name, own in result.measures.items():
        click.echo(f"{TITLES[name]:<16} {own.value:.3f}  (95% interval {own.low:.3f} to {own.high:.3f})")
    tell(untrained_note(result.untrained))


def _evaluate_project(name: str, as_json: bool) -> None:
    from ..workflows.figures import filled_columns
    from ..workflows.trust import accuracy

    (result,) = accuracy(*opened(name))
    if as_json:
        click.echo(json.dumps(result.as_json(), indent=2))
        return
    click.echo(f"{result.version.name} on {result.method}, in scale points, with 95% intervals")
    print_table(filled_columns(result.rows()))
