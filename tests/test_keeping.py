"""What users stored stays whole: backups, migrations, and deleting."""

import shutil
import sqlite3
import threading
import zipfile
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from helpers import cards, decision, frame, make_project, read_jsonl, send, sentences

import affectory
from affectory.storage.db import database as opening
from affectory.storage.db.tables import metadata
from affectory.workflows.projects import open_database, project_named

FIXTURES = Path(__file__).with_name("fixtures")


@pytest.fixture
def study():
    project = make_project(pd.DataFrame({"text": sentences(6), "site": "Oslo"}))
    first, second, third, *_ = cards(project)
    undone = decision(third)
    send(project, decision(first), undone, decision(third, "undo", undoes=undone.uid))
    send(project, decision(second, vad=(1, 2, 3)), user="ann")
    return project


def everything(name):
    return [frame(name, layout).astype(str).to_dict("records") for layout in ("items", "ratings")]


def test_the_migrations_build_the_tables_that_the_code_uses(database):
    with database.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


@pytest.mark.parametrize("release", sorted(path.name for path in FIXTURES.glob("release-*")))
def test_a_database_of_an_earlier_release_opens_whole(cli, home, release):
    home.mkdir()
    shutil.copy(FIXTURES / release / opening.FILE_NAME, home)
    for layout in ("items", "ratings"):
        cli("export", "--project", "study", "-o", "now.jsonl", "--layout", layout)
        then = read_jsonl(FIXTURES / release / f"{layout}.jsonl")
        assert [{name: row[name] for name in then[0]} for row in read_jsonl("now.jsonl")] == then
    project = project_named(open_database(), "study")
    (waiting,) = cards(project)
    send(project, decision(waiting))
    assert frame().set_index("id")["status"][waiting.key] == "accepted"


def test_a_project_keeps_its_earlier_model_and_what_that_learnt_until_the_lead_changes_it(cli):
    cli("restore", FIXTURES / "model-format-1/backup.zip")
    cli("export", "--project", "study", "-o", "now.jsonl")
    then = read_jsonl(FIXTURES / "model-format-1/items.jsonl")
    assert [{name: row[name] for name in then[0]} for row in read_jsonl("now.jsonl")] == then

    def labels_as_then():
        again = affectory.label([then[-1]["text"]], project="study").iloc[0]
        assert again["model_name"] == then[-1]["model_name"]
        assert again["model_valence"] == pytest.approx(then[-1]["model_valence"], abs=0.05)

    labels_as_then()
    cli("prelabel", "--project", "study", "--model", "bundled")
    assert frame()["model_name"].str.startswith("affectory-small").all()
    assert frame()["valence"].dropna().tolist() == [row["valence"] for row in then if row["n_ratings"]]
    cli("models", "use", 2, "--project", "study")
    labels_as_then()


@pytest.fixture
def next_migration(tmp_path, monkeypatch):
    def add(body):
        folder = shutil.copytree(opening.MIGRATIONS, tmp_path / "migrations")
        header = f"from alembic import op\nrevision, down_revision = '9999', '{opening.REVISIONS[-1]}'\n"
        (folder / "versions/9999_next.py").write_text(f"{header}def upgrade():\n    {body}\n")
        monkeypatch.setattr(opening, "MIGRATIONS", folder)
        monkeypatch.setattr(opening, "REVISIONS", [*opening.REVISIONS, "9999"])

    return add


def count_items(path):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute("SELECT count(*) FROM items").fetchone()[0]


def test_a_backup_is_made_before_a_migration_and_a_failed_one_changes_nothing(study, home, next_migration):
    next_migration("op.execute('DELETE FROM items'); 1 / 0")
    with pytest.raises(ZeroDivisionError):
        opening.Database(home)
    (copy,) = open_database().upgrade_copies()
    assert count_items(copy) == count_items(home / opening.FILE_NAME) == 6


def test_a_newer_database_is_refused_untouched(cli, home):
    opening.Database(home).close()
    with closing(sqlite3.connect(home / opening.FILE_NAME)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    before = (home / opening.FILE_NAME).read_bytes()
    assert "newer Affectory" in cli.refusal("projects")
    assert (home / opening.FILE_NAME).read_bytes() == before


def test_a_backup_of_everything_restores_on_another_machine(cli, study, monkeypatch, tmp_path):
    make_project(["Another text"], "other")
    before = [everything(name) for name in ("study", "other")]
    cli("backup", "-o", "all.zip")
    monkeypatch.setenv("AFFECTORY_HOME", str(tmp_path / "elsewhere"))
    make_project(["Here first"], "first", prelabel=False)
    shutil.rmtree(tmp_path / "elsewhere/models")
    cli("restore", "all.zip")
    assert [everything(name) for name in ("study", "other")] == before
    restored = make_project(["Added after the restore"])
    assert frame()["model_name"].nunique(dropna=False) == 1
    assert len(cards(restored)) == 5


def test_a_backup_of_one_project_holds_no_other_and_overwrites_nothing(cli, study):
    make_project(pd.DataFrame({"text": ["A private remark"], "valence": 2}), "other", ratings=True, annotator="Zelda")
    cli("backup", "-o", "one.zip", "--project", "study")
    with zipfile.ZipFile("one.zip") as archive:
        stored = archive.read(opening.FILE_NAME)
    assert b"private remark" not in stored
    assert b"Zelda" not in stored
    assert "already a project 'study'" in cli.refusal("restore", "one.zip")
    cli("restore", "one.zip", "--as", "again")
    assert everything("again") == everything("study")


@pytest.mark.parametrize("options", [[], ["--project", "study"]])
def test_a_backup_is_whole_while_people_are_rating(cli, options):
    project = make_project(sentences(2000), prelabel=False)
    saved, ended = [], threading.Event()

    def rate():
        while not ended.is_set() and (dealt := cards(project)):
            for card in dealt:
                send(project, decision(card, vad=(5, 5, 5)))
                saved.append(card.key)

    send(project, decision(cards(project)[0], vad=(5, 5, 5)))
    rater = threading.Thread(target=rate)
    rater.start()
    before = list(saved)
    cli("backup", "-o", "live.zip", *options)
    ended.set()
    rater.join()
    cli("restore", "live.zip", "--as", "copy")
    copied = frame("copy", "ratings")["id"]
    assert set(before) <= set(copied)
    assert len(frame(layout="ratings")) == len(saved) + 1
    assert set(copied).isdisjoint(card.key for card in cards(project_named(open_database(), "copy")))


def test_a_file_that_is_no_backup_is_refused(cli):
    with zipfile.ZipFile("odd.zip", "w") as archive:
        archive.writestr("notes.txt", "hello")
    assert "not a whole Affectory backup" in cli.refusal("restore", "odd.zip")


def test_rename_and_archive_keep_the_project_whole(cli, study):
    before = everything("study")
    make_project(["x"], "taken", prelabel=False)
    assert "already a project" in cli.refusal("projects", "rename", "study", "taken")
    cli("projects", "rename", "study", "../final <b>")
    cli("projects", "archive", "../final <b>")
    assert "../final <b>\t6 items\tarchived" in cli("projects").stdout
    assert everything("../final <b>") == before


def test_deleting_asks_for_the_name_and_really_removes_the_texts(cli, study, home, next_migration):
    kept = everything("study")
    make_project([f"Xyzzy secret {n} " * (n % 400 + 1) for n in range(500)], "secret", prelabel=False)
    next_migration("pass")
    opening.Database(home).close()
    assert "nothing was deleted" in cli.refusal("projects", "delete", "secret", "--confirm", "yes")
    cli("projects", "delete", "secret", stdin="secret\n")
    assert not any(b"Xyzzy" in path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert everything("study") == kept
    cli("projects", "delete", "study", "--confirm", "study")
    assert list((home / "models").iterdir()) == []
