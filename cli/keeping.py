"""Commands that look after projects."""

from pathlib import Path

import click

from ..values import counted
from .shared import PATH, opened, tell


@click.group(invoke_without_command=True)
@click.pass_context
def projects(context: click.Context) -> None:
    """List the projects, or rename, archive or delete one.

    Example: affectory projects rename diary "Diary 2026"
    """
    from ..workflows.projects import all_projects, open_database

    if context.invoked_subcommand is None:
        found = all_projects(open_database())
        for project in found:
            click.echo(f"{project.name}\t{counted(project.item_count, 'item')}" + "\tarchived" * project.archived)
        tell([] if found else ["There are no projects yet. Make one with `affectory import`."])


@projects.command()
@click.argument("name")
@click.argument("new_name")
def rename(name: str, new_name: str) -> None:
    """Give a project another name."""
    from ..workflows.projects import rename_project

    rename_project(*opened(name), new_name)


@projects.command()
@click.argument("name")
@click.option("--undo", is_flag=True, help="Bring it back.")
def archive(name: str, undo: bool) -> None:
    """Take a project out of the app's list. It stays whole."""
    from ..workflows.projects import archive_project

    archive_project(*opened(name), archived=not undo)


@projects.command()
@click.argument("name")
@click.option("--confirm", metavar="NAME", help="The name again, instead of being asked for it.")
def delete(name: str, confirm: str | None) -> None:
    """Delete a project with its texts and ratings, for good."""
    from ..workflows.projects import delete_project

    database, project = opened(name)
    question = f"This deletes {counted(project.item_count, 'item')} and their ratings for good. Type the project's name"
    delete_project(database, project, click.prompt(question, err=True) if confirm is None else confirm)
    tell([f"Deleted {project.name!r}."])


@click.command()
@click.option("-o", "--output", type=PATH, help="The zip to write. Default: affectory-DATE-TIME.zip here.")
@click.option("--project", "project_name", metavar="NAME", help="Only this project.")
def backup(output: Path | None, project_name: str | None) -> None:
    """Write all projects, or one, with their models to a zip. People can go on rating meanwhile.

    Example: affectory backup -o study.zip --project diary
    """
    from ..workflows.backups import back_up, backup_name
    from ..workflows.projects import open_database

    output = output or Path(backup_name())
    names = back_up(open_database(), output, None if project_name is None else opened(project_name)[1])
    tell([f"Backed up {', '.join(map(repr, names))} to {output}."])


@click.command()
@click.argument("file", type=PATH)
@click.option("--project", "project_name", metavar="NAME", help="Only this project of the backup.")
@click.option("--as", "new_name", metavar="NAME", help="Restore it under another name.")
def restore(file: Path, project_name: str | None, new_name: str | None) -> None:
    """Add a backup's projects to those that are here. Nothing is overwritten.

    Example: affectory restore study.zip --as "diary, last week"
    """
    from ..workflows import backups
    from ..workflows.projects import open_database

    tell([f"Restored {', '.join(map(repr, backups.restore(open_database(), file, project_name, new_name)))}."])
