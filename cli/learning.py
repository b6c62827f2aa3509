"""Commands that learn from a project's ratings, and look after its model versions."""

from pathlib import Path

import click

from .shared import PATH, device_option, finish_prelabelling, opened, print_table, progress_bar, project_option, tell


@click.command()
@project_option
def adapt(project_name: str) -> None:
    """Adapt the project's model to its ratings, in a moment. The app does this by itself.

    Example: affectory adapt --project diary
    """
    from ..workflows import learning

    tell([learning.adapt(*opened(project_name))])


@click.command()
@project_option
@device_option
def finetune(project_name: str, device: str) -> None:
    """Fine-tune the project's model on its verdicts. Run it again to go on after an interruption.

    Example: affectory finetune --project diary
    """
    from ..workflows import learning

    database, project = opened(project_name)
    with progress_bar("Fine-tuning", "steps") as progress:
        message = learning.fine_tune(database, project, device, progress)
    tell([message])
    finish_prelabelling(project_name, device)


@click.group(invoke_without_command=True)
@click.option("--project", "project_name", metavar="NAME", help="List this project's versions.")
@click.pass_context
def models(context: click.Context, project_name: str | None) -> None:
    """List a project's model versions, or compare, choose, freeze, add or export one.

    Example: affectory models --project diary
    """
    from ..workflows.learning import version_rows
    from ..workflows.projects import all_projects, open_database

    if context.invoked_subcommand:
        return
    if project_name is None:
        print_table([{"Project": own.name, "Model": own.version.name} for own in all_projects(open_database())])
    else:
        print_table(version_rows(*opened(project_name)))


@models.command()
@click.argument("numbers", nargs=2, type=int)
@project_option
def compare(numbers: tuple[int, int], project_name: str) -> None:
    """Score two versions on the same blind ratings."""
    from ..workflows.figures import filled_columns
    from ..workflows.trust import accuracy

    print_table(filled_columns([row for own in accuracy(*opened(project_name), *numbers) for row in own.rows()]))


@models.command()
@click.argument("number", type=int)
@project_option
@device_option
def use(number: int, project_name: str, device: str) -> None:
    """Roll back, or forward, to a version, and freeze the model there."""
    from ..workflows.versions import roll_to

    tell([f"The model is now {roll_to(*opened(project_name), number).name}, and frozen."])
    finish_prelabelling(project_name, device)


@models.command()
@project_option
def freeze(project_name: str) -> None:
    """Keep the current version, whatever ratings come in."""
    from ..workflows import versions

    versions.freeze(*opened(project_name), frozen=True)


@models.command()
@project_option
def unfreeze(project_name: str) -> None:
    """Let the model learn again."""
    from ..workflows import versions

    versions.freeze(*opened(project_name), frozen=False)


@models.command()
@click.argument("folder", type=PATH)
@project_option
@device_option
def add(folder: Path, project_name: str, device: str) -> None:
    """Add a model that was trained elsewhere. It is adopted if it beats the project's own."""
    from ..workflows.finetune import add_model

    tell([add_model(*opened(project_name), folder, device)])
    finish_prelabelling(project_name, device)


@models.command()
@click.argument("number", type=int, required=False)
@project_option
@click.option("-o", "--output", type=PATH, required=True, help="A folder or a .zip.")
def export(number: int | None, project_name: str, output: Path) -> None:
    """Write a version, by default the current one, as a folder for --model."""
    from ..workflows.versions import export_version

    tell([f"Wrote {export_version(*opened(project_name), number, output)} to {output}."])


@models.command()
@click.argument("count", type=int)
@project_option
def validate(count: int, project_name: str) -> None:
    """Draw unrated items as a validation sample. They are rated first, and blind, and never learnt from."""
    from ..workflows.trust import draw_validation

    tell([f"Drew {draw_validation(*opened(project_name), count):,} of {count:,} items."])
