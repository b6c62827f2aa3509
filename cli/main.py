"""The command group, and how errors reach the user."""

import errno
from typing import Any

import click

from ..values import AffectoryError
from . import data, keeping, learning, lexicon, serving, study, training, users
from .shared import printable


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except AffectoryError as error:
            raise click.ClickException(printable(str(error))) from error
        except OSError as error:
            if error.errno == errno.EPIPE:
                raise  # Click ends quietly when the reader of a pipe has had enough.
            place = f" {error.filename2 or error.filename}" if error.filename else " a file"
            raise click.ClickException(
                f"Cannot use{place}: {error.strerror or error}. Check the path, its permissions and the free space."
            ) from error


@click.group(
    cls=_Commands,
    commands=[
        *(serving.serve, data.label, data.import_, data.prelabel, data.export),
        *(study.setup, study.agreement, study.exclude, users.users),
        *(learning.adapt, learning.finetune, learning.models),
        *(training.train, training.evaluate, training.reproduce, lexicon.words, lexicon.lexicon),
        *(keeping.projects, keeping.backup, keeping.restore),
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="affectory")
def main() -> None:
    """Build emotion datasets: pre-label texts, correct them by keyboard, and export them."""
