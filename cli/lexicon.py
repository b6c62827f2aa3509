"""Commands about lexicons."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from ..storage.files.reading import open_table
from ..storage.files.table import Column, ReadOptions
from ..values import DIMENSIONS, AffectoryError, Scales
from .shared import (
    PATH,
    json_option,
    lexicon_option,
    model_option,
    opened,
    print_table,
    printable,
    reading_options,
    scale_option,
    tell,
    text_column_option,
)


# Unknown options pass as arguments, so that -2 can be a valence.
@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("point", nargs=-1, type=float, metavar="[V A D]")
@click.option("--near", metavar="WORD", help="Search from this word instead of a point.")
@click.option("--file", type=PATH, help="Search from each of its texts, by the EMD-VAD paper's method. Writes CSV.")
@text_column_option
@model_option
@scale_option
@lexicon_option
@click.option("--project", metavar="NAME", help="Use this project's lexicon and scales.")
@click.option("-n", "--count", type=click.IntRange(1), help="Default: 10, and 5 with --file.")
@click.option("--all", "all_words", is_flag=True, help="Search the whole lexicon, not only its feeling words.")
@json_option
def words(point: tuple[float, ...], near: str | None, file: Path | None, count: int | None, **options: Any) -> None:
    """List the feeling words nearest to a point or a word in VAD space.

    Example: affectory words 8 2 6
    """
    from ..core.lexicon.shelf import open_lexicon
    from ..workflows.words import nearest_words, words_for_file

    if len(point) not in (0, len(DIMENSIONS)) or bool(point) + (near is not None) + (file is not None) != 1:
        raise AffectoryError("Give three numbers (valence, arousal, dominance), or --near WORD, or --file FILE.")
    project = options["project"] and opened(options["project"])[1]
    lexicon = open_lexicon(options["lexicon"] or (project.study.lexicon if project else None))
    if file:
        from ..storage.files.writing import write_table
        from ..workflows.label import LabelOptions

        with open_table(file, expected=[options["text_column"]]) as table:
            rows = words_for_file(table, LabelOptions(options["text_column"], options["model"]), lexicon, count or 5)
        columns = [Column("text", "text"), Column("words", "names")]
        tell([*table.notes, *write_table(None, columns, [list(zip(*rows, strict=True))], exact=False)])
        return
    scales = Scales.parse(options["scale"]) if options["scale"] else project.scales if project else Scales()
    found = nearest_words(lexicon, point or near or "", scales, count or 10, feelings_only=not options["all_words"])
    if options["as_json"]:
        click.echo(json.dumps([asdict(word) for word in found], indent=2))
        return
    click.echo(f"{'word':<18}{'valence':>10}{'arousal':>10}{'dominance':>10}")
    for word in found:
        click.echo(f"{printable(word.word):<18}{word.valence:>10.2f}{word.arousal:>10.2f}{word.dominance:>10.2f}")
    tell([f"From: {lexicon.credit}"])


@click.group(invoke_without_command=True)
@click.pass_context
def lexicon(context: click.Context) -> None:
    """List the lexicons, or add or remove one. `affectory setup --lexicon` chooses a project's.

    Example: affectory lexicon add NRC-VAD-Lexicon.txt
    """
    from ..workflows.lexicons import lexicon_rows

    if not context.invoked_subcommand:
        print_table(lexicon_rows())


@lexicon.command()
@click.argument("file", type=PATH)
@click.option("--name", help="Default: the publication's, or the file's.")
@click.option("--scale", metavar="MIN..MAX", help="The range of its ratings. Default: worked out.")
@click.option("--credit", help="Who made it.")
@reading_options
def add(file: Path, reading: ReadOptions, **options: Any) -> None:
    """Add NRC-VAD, NRC-EIL, Warriner, Glasgow, or a table with word, valence, arousal and dominance."""
    from ..workflows.lexicons import add_lexicon

    tell(add_lexicon(file, reading, **options)[1])


@lexicon.command()
@click.argument("name")
def remove(name: str) -> None:
    """Remove a lexicon that no project searches."""
    from ..workflows.lexicons import remove_lexicon

    remove_lexicon(name)
