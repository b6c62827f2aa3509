import csv
import io
import os

import pytest
from click.testing import CliRunner
from driver import visiting
from helpers import Server, launch_chromium
from hypothesis import HealthCheck, Phase, settings
from playwright.sync_api import sync_playwright

from affectory.cli.main import main
from affectory.workflows.projects import open_database

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=40,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
    phases=[Phase.explicit, Phase.generate],
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Each test has its own data folder and working folder."""
    monkeypatch.setenv("AFFECTORY_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "home"


@pytest.fixture
def database(home):
    opened = open_database()
    yield opened
    opened.close()


@pytest.fixture
def corpora():
    if not os.environ.get("AFFECTORY_DATA"):
        pytest.skip("AFFECTORY_DATA is not set")


class Command:
    def __call__(self, *arguments, stdin=None):
        result = CliRunner().invoke(main, list(map(str, arguments)), input=stdin, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result

    def refusal(self, *arguments, stdin=None):
        result = CliRunner().invoke(main, list(map(str, arguments)), input=stdin, catch_exceptions=False)
        assert result.exit_code != 0, result.output
        assert result.stdout == ""
        return result.stderr

    def rows(self, *arguments):
        return list(csv.DictReader(io.StringIO(self(*arguments).stdout_bytes.decode(), newline="")))


@pytest.fixture
def cli():
    return Command()


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.fixture
def app(browser, server):
    with visiting(browser, server) as visit:
        yield visit
