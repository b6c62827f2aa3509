"""Options and output that several commands have."""

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..storage.files.table import ReadOptions
from ..values import EMOTION_SETS, Progress, counted

if TYPE_CHECKING:
    from ..storage.db.database import Database
    from ..storage.db.projects import Project

Command = Callable[..., None]
PATH = click.Path(path_type=Path)

project_option = click.option("--project", "project_name", required=True, metavar="NAME", help="The project.")
device_option = click.option("--device", default="auto", show_default=True, help="auto, cpu, cuda or cuda:N.")
model_option = click.option("--model", metavar="FOLDER", help="A model folder, `bundled` or `large`.")
scale_option = click.option(
    "--scale", metavar="MIN..MAX[:STEP]", help="For all dimensions, or valence=-2..2,arousal=0..2. Default: 1..9."
)
text_column_option = click.option("--text-column", metavar="COLUMN", help="The column of texts. Default: guessed.")
any_language_option = click.option("--any-language", is_flag=True, help="Pre-label texts that are not English too.")
exact_option = click.option(
    "--exact", is_flag=True, help="Neither add nor remove the apostrophe that guards formula-like CSV cells."
)
emotions_option = click.option(
    "--emotions", metavar="SET|a,b,c", help=f"One of {', '.join(EMOTION_SETS)}, or your own between commas."
)
one_emotion_option = click.option(
    "--one-emotion/--several-emotions", default=None, help="What an item gets. A new project has several."
)
lexicon_option = click.option("--lexicon", metavar="NAME", help="One that `affectory lexicon` lists.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
data_option = click.option("--data", type=PATH, help="The folder of corpora. Default: AFFECTORY_DATA.")


def reading_options(command: Command) -> Command:
    """The options that settle how a file is read, handed over as one `reading`."""

    @click.option("--encoding", help="The file's encoding, if it is not UTF-8, UTF-16 or Windows-1252.")
    @click.option("--delimiter", help="comma, semicolon, tab, pipe, none or one character.")
    @click.option("--header", metavar="LINE|none", help="The line that holds the column names.")
    @click.option("--sheet", help="The sheet of a workbook, or the list in a JSON object.")
    @click.option("--quotes", type=click.Choice(["csv", "none"]), help="Whether quotation marks enclose cells.")
    @exact_option
    @functools.wraps(command)
    def with_reading(**options: Any) -> None:
        command(reading=ReadOptions(**{own.name: options.pop(own.name) for own in fields(ReadOptions)}), **options)

    return with_reading


def opened(name: str) -> tuple[Database, Project]:
    from ..workflows.projects import open_database, project_named

    return open_database(), project_named(open_database(), name)


def print_table(rows: Sequence[Mapping[str, object]]) -> None:
    lines = [[printable(str(cell)) for cell in row] for row in [*rows[:1], *(own.values() for own in rows)]]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        click.echo("  ".join(map(str.ljust, line, widths, strict=True)).rstrip())


def tell(notes: Iterable[object]) -> None:
    """To standard error. Control characters from a user's file would be commands to the terminal."""
    for note in notes:
        click.echo(printable(str(note)), err=True)


def printable(text: str) -> str:
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def finish_prelabelling(project_name: str, device: str) -> None:
    from ..workflows import jobs

    database, project = opened(project_name)
    with progress_bar("Pre-labelling", "texts") as progress:
        job = jobs.finish(database, project, "prelabel", device, progress)
    if job and job.done:
        ending = " Then it was cancelled." if job.state == "cancelled" else ""
        tell([f"Pre-labelled {counted(job.done, 'item')} with {project.version.name} on the {job.device}.{ending}"])


@contextmanager
def progress_bar(description: str, unit: str) -> Iterator[Progress]:
    """It shows only once the work has taken a second."""
    from tqdm import tqdm

    with tqdm(desc=description, unit=f" {unit}", delay=1, mininterval=1, leave=False) as bar:

        def show(done: int, total: int) -> None:
            bar.total = total or None
            bar.update(done - bar.n)

        yield show
