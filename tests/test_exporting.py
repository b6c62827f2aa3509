import json
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import openpyxl
import pandas as pd
import pytest
from helpers import cards, decision, frame, make_project, read_csv, read_jsonl, send, sentences
from hypothesis import given, settings
from hypothesis import strategies as st

import affectory
from affectory.storage.files import xlsx
from affectory.storage.files.formulas import guarded, unguarded
from affectory.workflows.projects import free_name

AWKWARD = [
    "=1+1",
    "'=x",
    "-5",
    "-ish",
    "@you",
    "\tx",
    "NA",
    "007",
    '"',
    'a,b;c\t"d"',
    "a\r\nb\rc\n",
    " x ",
    "_x000D_",
    "\ufeffx",
    "text",
]
TEXTS = (st.sampled_from(AWKWARD) | st.text(min_size=1)).filter(str.strip)
VALUE = st.sampled_from([-2, -0.5, 0, 2])
RATING = st.tuples(st.tuples(VALUE, VALUE, VALUE), st.sampled_from([(), ("joy",), ("fear", "awe")]))
ITEM = st.tuples(TEXTS, TEXTS, st.lists(RATING, max_size=3))


@pytest.mark.parametrize("ending", ["csv", "tsv", "xlsx", "jsonl", "json", "parquet"])
@settings(max_examples=15)
@given(st.dictionaries(TEXTS, ITEM, min_size=1, max_size=5))
def test_exports_import_into_a_new_project_unchanged(database, ending, items):
    rows = [{"id": key, "text": text, "status": extra, "=kind": extra} for key, (text, extra, _) in items.items()]
    name = free_name(database, "first")
    project = make_project(pd.DataFrame(rows), name, scale="-2..2:0.5", emotions="joy,fear,awe", any_language=True)
    dealt = {card.key: card for card in cards(project)}
    for key, (_, _, ratings) in items.items():
        for user, (vad, emotions) in zip(["=ann", "bob", "local"], ratings, strict=False):
            shown = None if user == "bob" else dealt[key].prelabel
            send(project, decision(dealt[key], vad=vad, emotions=emotions, shown=shown), user=user)

    for layout in ("items", "ratings")[: 1 + any(ratings for _, _, ratings in items.values())]:
        affectory.open_project(name).export(f"out.{ending}", layout)
        copy = make_project(
            Path(f"out.{ending}"), free_name(database, "copy"), ratings=True, prelabel=False, any_language=True
        )
        before, after = frame(name, layout), frame(copy.name, layout)
        same = [*before.columns[:8], "scale"] if layout == "items" else before.columns
        assert list(after.columns) == list(before.columns)
        pd.testing.assert_frame_equal(after[same], before[same])
        assert affectory.open_project(name).add(Path(f"out.{ending}"), ratings=True, prelabel=False).ratings == 0


@given(st.text("'=+-@\t\r5.ea ", max_size=6))
def test_the_guard_against_formulas_can_be_undone(text):
    assert unguarded(guarded(text)) == text
    if guarded(text)[:1] in tuple("=+-@\t\r"):
        float(text)


def test_formula_like_text_stays_text(cli):
    make_project(['=HYPERLINK("x")', "-5", "'=a"], scale="-9..-1")
    assert "cells got a leading apostrophe" in cli("export", "--project", "study", "-o", "out.csv").stderr
    rows = read_csv("out.csv")
    assert [row["text"] for row in rows] == ['\'=HYPERLINK("x")', "-5", "''=a"]
    assert float(rows[0]["model_valence"]) < 0
    cli("export", "--project", "study", "-o", "exact.csv", "--exact")
    assert read_csv("exact.csv")[0]["text"] == '=HYPERLINK("x")'
    cli("export", "--project", "study", "-o", "out.xlsx")
    cell = openpyxl.load_workbook("out.xlsx").active["B2"]
    assert (cell.value, cell.data_type) == ('=HYPERLINK("x")', "s")


def test_what_xlsx_cannot_hold_is_refused_and_the_old_file_stays(cli, monkeypatch):
    make_project(["short", "😊" * 16_384], prelabel=False)
    Path("out.xlsx").write_text("old")
    assert "longer than an XLSX cell can hold" in cli.refusal("export", "--project", "study", "-o", "out.xlsx")
    monkeypatch.setattr(xlsx, "MAX_SHEET_ROWS", 2)
    assert "Export it as CSV" in cli.refusal("export", "--project", "study", "-o", "out.xlsx")
    assert Path("out.xlsx").read_text() == "old"
    assert {path.name for path in Path().iterdir()} == {"home", "out.xlsx"}


@pytest.fixture
def reviewed():
    """Three corrected, two accepted, one flagged and four left."""
    project = make_project(pd.DataFrame({"id": list("abcdefghij"), "text": sentences(10), "site": "Oslo"}))
    by_key = {card.key: card for card in cards(project)}
    send(project, *(decision(by_key[key], vad=(1, 1, 1)) for key in "abc"), user="Ann Lee")
    send(project, *(decision(by_key[key]) for key in "de"), decision(by_key["f"], "flag", note="Spam"))
    return project


@pytest.mark.parametrize(
    ("options", "ids"),
    [
        ([], "abcdefghij"),
        (["--only", "corrected"], "abc"),
        (["--only", "reviewed"], "abcde"),
        (["--only", "flagged"], "f"),
        (["--annotator", "local"], "de"),
        (["--ids", "ids.txt"], "bj"),
        (["--layout", "ratings", "--only", "corrected"], "abc"),
        (["--layout", "ratings", "--only", "flagged"], ""),
    ],
)
def test_filters(cli, reviewed, options, ids):
    Path("ids.txt").write_text("j\nb\n")
    cli("export", "--project", "study", "-o", "out.csv", *options)
    assert [(row["id"], row["site"]) for row in read_csv("out.csv")] == [(key, "Oslo") for key in ids]


def test_each_item_has_its_status_and_an_unreviewed_one_no_verdict(reviewed):
    items = frame()
    assert items["status"].tolist() == ["corrected"] * 3 + ["accepted"] * 2 + ["flagged"] + ["unreviewed"] * 4
    assert items["valence"].isna().tolist() == items["emotions"].isna().tolist() == [False] * 5 + [True] * 5
    assert items["flag_note"][5] == "Spam"
    assert items["model_valence"][0] > 5


def test_names_can_be_replaced_by_codes(cli, reviewed):
    assert frame(layout="ratings", anonymise=True)["annotator"].tolist() == ["annotator_1"] * 3 + ["annotator_2"] * 2
    cli("export", "--project", "study", "-o", "set", "--layout", "training", "--anonymise")
    assert not any("Ann Lee" in path.read_text() for path in Path("set").iterdir())


def test_filled_values_are_marked_and_never_import_as_ratings(cli, reviewed):
    cli("export", "--project", "study", "-o", "out.csv", "--fill")
    rows = read_csv("out.csv")
    assert [row["filled_from_model"] for row in rows] == ["false"] * 5 + ["true"] * 5
    assert rows[9]["valence"] == rows[9]["model_valence"]
    cli("import", "out.csv", "--project", "copy", "--ratings", "--no-prelabel")
    assert frame("copy")[["n_ratings", "n_blind"]].to_numpy().tolist() == [[1, 0]] * 5 + [[0, 0]] * 5


def test_ratings_do_not_import_onto_another_scale(cli, reviewed):
    cli("export", "--project", "study", "-o", "out.csv")
    assert "are on the scale" in cli.refusal("import", "out.csv", "--project", "copy", "--ratings", "--scale", "0..10")


def rated_rows(numbers):
    """Pairs of items share a writer, some texts repeat across writers, and every tenth writer was rated blind."""
    rows = [
        {"id": f"i{n}", "text": f"Text {n if n % 50 != 25 else n - 3}", "writer": n // 2, "annotator": name}
        | {"valence": 1 + (n + shift) % 9, "emotions": ["joy"] * (n > 90), "prelabel_shown": n // 2 % 10 != 0}
        for n in numbers
        for shift, name in enumerate(["ann", "bob"])
    ]
    return pd.DataFrame(rows)


def splits_in(folder):
    return {split: read_jsonl(f"{folder}/{split}.jsonl") for split in ("train", "dev", "test")}


def test_training_splits_are_disjoint_blind_first_seeded_and_stable(cli):
    for name in ("study", "twin"):
        make_project(rated_rows(range(200)), name, ratings=True, group_column="writer", prelabel=False)
        cli("export", "--project", name, "-o", name, "--layout", "training")
    first = splits_in("study")
    assert first == splits_in("twin")
    assert [len(rows) for rows in first.values()] == pytest.approx([160, 20, 20], abs=4)
    assert not any(row["n_blind"] for row in first["train"])
    cli("export", "--project", "twin", "-o", "twin", "--layout", "training", "--seed", "1")
    assert first != splits_in("twin")

    make_project(rated_rows(range(200, 400)), ratings=True, group_column="writer", prelabel=False)
    cli("export", "--project", "study", "-o", "study", "--layout", "training")
    grown = splits_in("study")
    assert all(row in grown[split] for split, rows in first.items() for row in rows)
    for field in ("text", "group"):
        own = [{row[field] for row in rows} for rows in grown.values()]
        assert sum(map(len, own)) == len(set().union(*own))
    datasheet = Path("study/datasheet.md").read_text()
    assert "| ann | 400 |" in datasheet
    assert "), 360 items |" in datasheet


def test_the_training_layout_loads_with_datasets_and_pandas(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("HF_DATASETS_OFFLINE", "1")
    import datasets

    make_project(rated_rows(range(100)), ratings=True, prelabel=False)
    cli("export", "--project", "study", "-o", "set.zip", "--layout", "training")
    with zipfile.ZipFile("set.zip") as archive:
        archive.extractall("set")
    loaded = datasets.load_dataset("set", cache_dir=str(tmp_path / "cache"))
    assert [list(loaded[split]) for split in ("train", "validation", "test")] == list(splits_in("set").values())
    assert len(pd.read_json("set/train.jsonl", lines=True)) == len(loaded["train"])
    assert len(Path("set/labels.txt").read_text().split()) == 28


def test_filled_values_go_to_train_only(cli, reviewed):
    cli("export", "--project", "study", "-o", "set", "--layout", "training", "--fill")
    filled = {split: sum(row["filled_from_model"] for row in rows) for split, rows in splits_in("set").items()}
    assert filled == {"train": 5, "dev": 0, "test": 0}
    cli("import", "set/train.jsonl", "--project", "copy", "--ratings", "--no-prelabel")
    assert frame("copy")["n_ratings"].sum() == len(splits_in("set")["train"]) - 5


def test_a_folder_layout_overwrites_nobodys_own_files(cli, reviewed):
    Path("README.md").write_text("mine")
    assert "already holds a README.md" in cli.refusal("export", "--project", "study", "-o", ".", "--layout", "training")
    assert Path("README.md").read_text() == "mine"


def test_label_studio_gets_tasks_whose_predictions_fit_the_configuration(cli, reviewed):
    cli("export", "--project", "study", "-o", "studio", "--layout", "label-studio")
    task = json.loads(Path("studio/tasks.json").read_text())[0]
    controls = {
        tag.get("name"): tag.tag.lower() for tag in ElementTree.parse("studio/config.xml").iter() if tag.get("toName")
    }
    assert task["data"] == {"id": "a", "text": sentences(1)[0], "site": "Oslo"}
    assert {result["from_name"]: result["type"] for result in task["predictions"][0]["result"]} == controls


def test_label_studios_export_gives_only_finished_work_as_ratings(cli):
    def annotation(user, origin="manual", **more):
        result = {"from_name": "valence", "type": "number", "value": {"number": 2}, "origin": origin}
        return {"completed_by": user, "result": [result], "created_at": "2026-05-01T10:00:00.5Z", **more}

    tasks = [
        {
            "id": 1,
            "data": {"id": "007", "text": "One"},
            "annotations": [annotation(1), annotation(2, was_cancelled=True)],
        },
        {"id": 2, "data": {"id": "b", "text": "Two"}, "annotations": [annotation(1, "prediction-changed")]},
        {"id": 3, "data": {"id": "c", "text": "Three"}, "annotations": [annotation(1)], "predictions": [5]},
        {"id": 4, "data": {"id": "d", "text": "Four"}, "annotations": [], "drafts": [annotation(1)]},
    ]
    Path("in.json").write_text(json.dumps(tasks))
    assert "Left out 2 annotations" in cli("import", "in.json", "--project", "study", "--no-prelabel").stderr
    items = frame()
    assert list(items.columns[:3]) == ["id", "text", "valence"]
    assert items[["id", "n_ratings", "n_blind"]].to_numpy().tolist() == [
        ["007", 1, 1],
        ["b", 1, 0],
        ["c", 1, 0],
        ["d", 0, 0],
    ]
    assert items["arousal"].isna().all()


def test_one_persons_references_are_exported_though_nobody_has_rated_those_items():
    gold = pd.DataFrame({"text": ["Fine.", "Awful."], "valence": [6, 2], "annotator": ["ann", "bob"]})
    make_project(gold, reference=True, prelabel=False)
    assert frame(layout="references", annotator="bob")["valence"].tolist() == [2]
