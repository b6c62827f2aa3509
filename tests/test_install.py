"""A wheel and a git URL, installed outside the checkout over this environment's packages."""

import json
import shutil
import subprocess
import sys
import sysconfig
import urllib.request
import venv
from pathlib import Path

import pytest
from helpers import Server

CHECKOUT = Path(__file__).parents[1]


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of the working tree as it is now."""
    copy = tmp_path_factory.mktemp("source")
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT).splitlines():
        if (CHECKOUT / name).exists():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, copy / name)
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false")
    for arguments in (("init", "-q"), ("add", "."), ("commit", "-qm", "Copy")):
        run(*git, *arguments, cwd=copy)
    return copy


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_an_installed_package_labels_and_serves(source, tmp_path, way):
    pip = (sys.executable, "-m", "pip", "--quiet")
    venv.create("env")
    python = str(tmp_path / "env/bin/python")
    packages = Path(run(python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))").strip())
    if way == "wheel":
        run(*pip, "wheel", "--no-deps", "-w", "dist", source)
    run(
        *pip,
        "--python",
        python,
        "install",
        "--no-deps",
        *(Path("dist").glob("*.whl") if way == "wheel" else [f"git+{source.as_uri()}"]),
    )
    assert {path.name.partition("-")[0] for path in packages.iterdir()} == {"affectory"}
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    assert run(python, "-c", "import affectory; print(affectory.__file__)").startswith(str(packages))

    shipped = (
        own
        for top in (".streamlit", "cli", "core", "pages", "storage", "workflows")
        for own in (source / top).rglob("*.*")
    )
    assert [own for own in shipped if not (packages / "affectory" / own.relative_to(source)).exists()] == []
    command = str(tmp_path / "env/bin/affectory")
    Path("in.txt").write_text("Thank you so much!\n")
    run(command, "label", "in.txt", "-o", "out.jsonl")
    assert json.loads(Path("out.jsonl").read_text())["model_emotions"][0] == "gratitude"
    with Server(command=[command]) as server, urllib.request.urlopen(server.url) as page:
        assert page.status == 200
    settings = "import affectory.app, streamlit; print(streamlit.get_option('browser.gatherUsageStats'))"
    assert run(python, "-c", settings) == "False\n"
