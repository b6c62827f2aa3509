"""Commands for accounts. Whoever can run them has the data anyway, so they ask for no password."""

from typing import Literal

import click

from .shared import opened, print_table, project_option, tell

ROLES = click.Choice(["annotator", "lead"])


def _print_link(token: str) -> None:
    from ..workflows.address import last_address
    from ..workflows.projects import open_database

    click.echo(last_address(open_database().home).link(token))
    tell(["The link works once, within seven days, while `affectory serve` runs."])


@click.group(invoke_without_command=True)
@click.pass_context
def users(context: click.Context) -> None:
    """List the accounts, or invite, change or remove one.

    Example: affectory users invite --project diary
    """
    from ..workflows.accounts import all_accounts
    from ..workflows.projects import open_database

    if context.invoked_subcommand is None:
        rows = []
        for own in all_accounts(open_database()):
            roles = ", ".join(f"{role} of {project}" for project, role in own.roles.items())
            rows.append(
                {"Name": own.user.name, "Sessions": own.sessions, "Roles": "owner" if own.user.is_owner else roles}
            )
        print_table(rows)
        tell([] if rows else ["There are no accounts. `affectory users set-up` makes the first."])


@users.command("set-up")
def set_up() -> None:
    """Print the link that makes the first account."""
    from ..workflows.accounts import set_up_token
    from ..workflows.projects import open_database

    _print_link(set_up_token(open_database()))


@users.command()
@project_option
@click.option("--role", type=ROLES, default="annotator", show_default=True)
@click.option("--name", help="Default: their own choice. An imported annotator's name gives them those ratings.")
def invite(project_name: str, role: Literal["annotator", "lead"], name: str | None) -> None:
    """Print a link with which one person joins a project."""
    from ..workflows import accounts

    _print_link(accounts.invite(*opened(project_name), role, name))


@users.command()
@click.argument("name")
@click.argument("role", type=click.Choice([*ROLES.choices, "none"]))
@project_option
def role(name: str, role: Literal["annotator", "lead", "none"], project_name: str) -> None:
    """Give an account a role in a project, or take it away."""
    from ..workflows.accounts import set_role

    set_role(*opened(project_name), name, None if role == "none" else role)


@users.command()
@click.argument("name")
def reset(name: str) -> None:
    """Print a link that sets a new password."""
    from ..workflows.accounts import reset_token
    from ..workflows.projects import open_database

    _print_link(reset_token(open_database(), name))


@users.command("sign-out")
@click.argument("name")
def sign_out(name: str) -> None:
    """End an account's sessions."""
    from ..workflows.accounts import end_sessions
    from ..workflows.projects import open_database

    end_sessions(open_database(), name)


@users.command()
@click.argument("name")
def remove(name: str) -> None:
    """Close an account. Its ratings stay."""
    from ..workflows.accounts import remove_account
    from ..workflows.projects import open_database

    remove_account(open_database(), name)
