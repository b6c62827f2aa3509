"""Commands that take texts in and give them back."""

from pathlib import Path
from typing import Any

import click

from ..storage.files.reading import open_table
from ..storage.files.table import ReadOptions
from ..values import counted
from .shared import (
    PATH,
    any_language_option,
    device_option,
    emotions_option,
    exact_option,
    finish_prelabelling,
    model_option,
    one_emotion_option,
    progress_bar,
    project_option,
    reading_options,
    scale_option,
    tell,
    text_column_option,
)


@click.command()
@click.argument("files", type=PATH, nargs=-1, required=True, metavar="FILE...")
@click.option(
    "-o",
    "--output",
    type=PATH,
    help="A .csv, .tsv, .xlsx, .jsonl, .json or .parquet file, or a folder. Default: CSV to standard output.",
)
@text_column_option
@model_option
@device_option
@scale_option
@emotions_option
@click.option("--one-emotion", is_flag=True, help="Name exactly one emotion for each text.")
@click.option("--project", metavar="NAME", help="Use this project's model and scales.")
@any_language_option
@click.option("--ray", metavar="ADDRESS", help="Run on this Ray cluster: HOST:PORT, or auto.")
@reading_options
def label(files: tuple[Path, ...], output: Path | None, ray: str | None, reading: ReadOptions, **options: Any) -> None:
    """Add pre-labels to a file's rows. Nothing is stored.

    Where -o names a folder, each file, and each file in a folder, is labelled into it.

    Example: affectory label posts.csv -o labelled.csv
    """
    from ..workflows.label import LabelOptions
    from ..workflows.label_files import label_files

    with progress_bar("Labelling", "texts") as progress:
        notes = label_files(files, output, reading, LabelOptions(**options), progress, ray)
    tell(notes)


@click.command("import")
@click.argument("file", type=PATH)
@project_option
@text_column_option
@click.option("--id-column", metavar="COLUMN", help="The column of ids. Default: `id`, if there is one.")
@click.option("--no-id", is_flag=True, help="Make ids from the texts, and keep `id` as a plain column.")
@click.option("--group-column", metavar="COLUMN", help="What an item belongs to: a writer, document or conversation.")
@click.option("--order-column", metavar="COLUMN", help="An item's place in its group: a number or an ISO date.")
@click.option("--speaker-column", metavar="COLUMN", help="Who said it.")
@click.option("--turns-column", metavar="COLUMN", help="A column of lists of turns. Each turn becomes an item.")
@click.option("--sentences", is_flag=True, help="Make an item of each sentence.")
@scale_option
@emotions_option
@one_emotion_option
@click.option("--ratings", is_flag=True, help="Also read valence, arousal, dominance, emotions and annotator.")
@click.option("--reference", is_flag=True, help="Read them as gold or self-reports, which never enter a verdict.")
@click.option("--annotator", metavar="NAME", help="Who made all of the file's ratings.")
@click.option("--prelabel/--no-prelabel", default=True, help="Whether to pre-label the new items.")
@model_option
@device_option
@any_language_option
@reading_options
def import_(file: Path, project_name: str, device: str, reading: ReadOptions, **options: Any) -> None:
    """Add a file's texts to a project, which is made if it is new.

    Example: affectory import diary.xlsx --project diary --group-column writer
    """
    from ..core.runtime.devices import choose_device
    from ..workflows.ingest import ImportOptions, import_table
    from ..workflows.projects import open_database

    chosen = ImportOptions(**options)
    device = choose_device(device) if chosen.prelabel else device
    with open_table(file, reading, chosen.named_columns) as table, progress_bar("Reading", "rows") as progress:
        summary = import_table(open_database(), project_name, table, chosen, progress)
    tell([*summary.notes, summary])
    if summary.prelabelling:
        finish_prelabelling(project_name, device)


@click.command()
@project_option
@model_option
@device_option
@any_language_option
def prelabel(project_name: str, model: str | None, device: str, any_language: bool) -> None:
    """Pre-label the items that lack a pre-label. With --model, change the project's model first.

    Example: affectory prelabel --project diary
    """
    from ..core.runtime.devices import choose_device
    from ..workflows.prelabel import coverage, start_prelabelling
    from ..workflows.projects import open_database, project_named

    database, device = open_database(), choose_device(device)
    start_prelabelling(database, project_named(database, project_name), model=model, any_language=any_language)
    finish_prelabelling(project_name, device)
    left = coverage(database, project_named(database, project_name))
    if left.other_language:
        tell(
            [
                f"Left out {counted(left.other_language, 'item')} from files that are not in English. "
                "Use --any-language to include them."
            ]
        )
    elif not left.unlabelled:
        tell(["Every item has a pre-label."])


@click.command()
@project_option
@click.option(
    "-o", "--output", type=PATH, required=True, help="A file; for training and label-studio, a folder or .zip."
)
@click.option(
    "--layout",
    type=click.Choice(["items", "ratings", "references", "training", "label-studio"]),
    default="items",
    show_default=True,
)
@click.option("--only", type=click.Choice(["reviewed", "corrected", "flagged"]), help="Only such items.")
@click.option("--annotator", metavar="NAME", help="Only this person's ratings.")
@click.option(
    "--ids", "ids_file", type=PATH, help="Only the items named in this file: its `id` column, or an id a line."
)
@click.option("--selection", metavar="NAME", help="Only the items of a selection that was saved in Explore.")
@click.option("--anonymise", "--anonymize", is_flag=True, help="Replace annotators' names by codes.")
@click.option("--fill", is_flag=True, help="Fill unreviewed items from the model, marked in filled_from_model.")
@click.option(
    "--seed", type=click.IntRange(0, 2**32), default=0, show_default=True, help="For the training layout's splits."
)
@exact_option
def export(project_name: str, output: Path, ids_file: Path | None, **options: Any) -> None:
    """Write a project to a file. The format follows the file's ending.

    Example: affectory export --project diary -o diary.parquet --only reviewed
    """
    from ..workflows import export as exporting
    from ..workflows.projects import open_database, project_named

    database = open_database()
    chosen = exporting.ExportOptions(ids=exporting.ids_in(ids_file) if ids_file else None, **options)
    tell(exporting.export(database, project_named(database, project_name), output, chosen))
