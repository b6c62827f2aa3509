"""Commands for running a study."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from ..study import ORDERS, QUESTIONS
from ..values import AffectoryError, counted
from .shared import (
    PATH,
    emotions_option,
    json_option,
    lexicon_option,
    one_emotion_option,
    opened,
    print_table,
    project_option,
    tell,
)

PER_CENT: dict[str, Any] = {"type": float, "metavar": "PERCENT"}


@click.command()
@project_option
@click.option("--perspective", type=click.Choice(list(QUESTIONS)), help="Whose emotion is rated.")
@click.option("--guidelines", "guidelines_file", type=PATH, help="A text file, which the card shows on a key.")
@click.option("--describe", multiple=True, metavar="NAME=TEXT", help="An emotion, or an end such as arousal.high.")
@click.option("--dimensions", metavar="a,b", help="The dimensions in use.")
@click.option("--shown-columns", metavar="a,b", help="Your columns that annotators see. '' for none.")
@click.option("--raters", type=int, help="Ratings per item.")
@click.option("--overlap", **PER_CENT, help="The share of items that get them all. The others get one.")
@click.option("--blind", **PER_CENT, help="The share of items that are rated with no pre-label in view.")
@click.option("--vote-threshold", **PER_CENT, help="The share of votes that puts an emotion in the verdict.")
@click.option("--order", type=click.Choice(list(ORDERS)), help="The order of the queue.")
@emotions_option
@one_emotion_option
@lexicon_option
def setup(project_name: str, guidelines_file: Path | None, describe: tuple[str, ...], **options: Any) -> None:
    """Change a project's set-up, and print it.

    Example: affectory setup --project diary --raters 3 --overlap 30 --dimensions valence,arousal
    """
    from ..storage.files.decoding import TextFile
    from ..workflows.setup import set_up

    if unpaired := [own for own in describe if "=" not in own]:
        raise AffectoryError(f"Cannot read {unpaired[0]!r}. Write NAME=TEXT, such as 'joy=glad or delighted'.")
    changes = {name: value for name, value in options.items() if value is not None}
    if guidelines_file:
        lines = TextFile(guidelines_file, guidelines_file.name, None).lines()
        changes["guidelines"] = "\n".join(map(str.rstrip, lines)).strip()
    study = set_up(*opened(project_name), dict(own.split("=", 1) for own in describe), **changes)
    click.echo(json.dumps(asdict(study), indent=2))


@click.command()
@project_option
@json_option
def agreement(project_name: str, as_json: bool) -> None:
    """Report agreement, the pull of the pre-labels, and how each annotator works, with 95% intervals.

    Example: affectory agreement --project diary --json
    """
    from ..workflows.figures import filled_columns
    from ..workflows.quality import quality

    report = quality(*opened(project_name))
    if as_json:
        click.echo(json.dumps(report.as_json(), indent=2))
        return
    click.echo(f"{counted(report.n_ratings, 'rating')}, and {report.n_set_aside:,} set aside. Intervals are 95%.")
    tables = {
        "Agreement (alpha is interval, and MASI for emotion sets)": report.agreement_rows(),
        "Each emotion": report.emotion_rows(),
        "Distance to the model, in scale points": report.pull_rows(),
        "Annotators": report.pace_rows(),
        "Against the others": report.offset_rows(),
        "Against the reference ratings": report.reference_rows(),
    }
    for title, rows in tables.items():
        if rows:
            click.echo(f"\n{title}")
            print_table(filled_columns(rows))


@click.command()
@project_option
@click.option("--annotator", metavar="NAME", help="This person's ratings.")
@click.option("--since", metavar="TIME", help="The period's start, such as 2026-03-01 or 2026-03-01T14:30, in UTC.")
@click.option("--until", metavar="TIME", help="Its end. A date includes that day. Default: now.")
@click.option("--item", metavar="ID", help="One rating of this item.")
@click.option("--number", type=click.IntRange(1), help="Which of the item's ratings, the oldest being 1.")
@click.option("--reason", default="", help="Why. It goes in the datasheet.")
@click.option("--undo", type=int, metavar="N", help="Take back the exclusion with this number.")
def exclude(project_name: str, reason: str, undo: int | None, **conditions: Any) -> None:
    """Set aside an annotator, a period or one rating, and list what is set aside.

    Example: affectory exclude --project diary --until 2026-03-01 --reason "Pilot round"
    """
    from ..workflows import exclusion, learning

    database, project = opened(project_name)
    adds = reason or any(own is not None for own in conditions.values())
    if adds and undo is not None:
        raise AffectoryError("--undo takes no other option. Run two commands.")
    if adds:
        exclusion.set_aside(database, project, reason, **conditions)
        tell(learning.unlearn(database, project))
    elif undo is not None:
        exclusion.take_back(database, project, undo)
    found = exclusion.all_exclusions(database, project)
    print_table(
        [
            {
                "N": own.id,
                "What": exclusion.described(own, own.annotator),
                "Ratings": own.rating_count,
                "Reason": own.reason,
            }
            for own in found
        ]
    )
    tell([] if found else ["Nothing is set aside."])
