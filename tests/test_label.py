import inspect
from pathlib import Path

import pandas as pd
import pytest
from helpers import frame, make_project, read_csv, read_jsonl, write_csv

import affectory
from affectory.cli.main import main

MODEL = ["model_valence", "model_arousal", "model_dominance", "model_emotions", "model_words", "model_name"]
GERMAN = ["Ich bin heute sehr glücklich und zufrieden.", "Das war ein schrecklicher Tag.", "Wir gehen morgen ins Kino."]


def test_label_keeps_every_row_and_column_in_order_and_stores_nothing(cli, home):
    rows = [["n", "text", "model_name"], ["007", "I love it!", "mine"], ["NA", " ", ""], ["-3", "None", "x"]]
    labelled = cli.rows("label", write_csv("in.csv", rows))
    assert list(labelled[0]) == ["n", "text", "source_model_name", *MODEL]
    assert [list(row.values())[:3] for row in labelled] == rows[1:]
    assert [labelled[1][name] for name in MODEL] == [""] * 6
    assert labelled[0]["model_emotions"].split("|")[0] == "love"
    assert not home.exists()


def test_the_command_the_api_and_a_project_give_the_same_prelabels(cli):
    texts = ["I can't wait!", "What a dreadful mess.", "The shop opens at nine."]
    cli("label", write_csv("in.csv", [["text"], *zip(texts)]), "-o", "out.jsonl", "--scale", "valence=-2..2")
    from_api = affectory.label(texts, scale="valence=-2..2")
    make_project(texts, scale="valence=-2..2")
    assert read_jsonl("out.jsonl") == from_api.to_dict("records") == frame()[["text", *MODEL]].to_dict("records")
    assert affectory.label(Path("in.csv"), project="study").equals(from_api)
    assert from_api["model_valence"][1] < 0


def test_a_dataframe_comes_back_with_its_index_and_types():
    given = pd.DataFrame({"when": pd.to_datetime(["2026-01-01", None]), "post": ["So happy!", None]}, index=[7, 7])
    labelled = affectory.label(given)
    pd.testing.assert_frame_equal(labelled[["when", "post"]], given)
    assert labelled["model_valence"].isna().tolist() == [False, True]
    assert list(given.columns) == ["when", "post"]


def test_one_text_and_no_texts_are_tables_too():
    assert affectory.label("Hello there")["text"].tolist() == ["Hello there"]
    with pytest.raises(affectory.AffectoryError, match="Pass a Path"):
        affectory.label("posts.csv")
    assert list(affectory.label([]).columns) == ["text", *MODEL]


def test_a_file_can_be_labelled_in_place(cli):
    cli("label", write_csv("in.csv", [["text"], ["So good"]]), "-o", "in.csv")
    assert list(read_csv("in.csv")[0]) == ["text", *MODEL]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--text-column", "nope"], "no column 'nope'"),
        (["--model", "nowhere"], "not a model folder"),
        (["--device", "tpu"], "no device 'tpu'"),
        (["--device", "cuda:99"], "finds no GPU"),
        (["--scale", "5"], "not a scale"),
        (["--project", "nope"], "no project 'nope'"),
        (["-o", "out.docx"], "Cannot tell the format"),
        (["-o", "missing/out.csv"], "no folder missing"),
    ],
)
def test_a_bad_option_gets_a_message(cli, options, message):
    assert message in cli.refusal("label", write_csv("in.csv", [["text"], ["So good"]]), *options)


def test_another_language_gets_no_prelabels_unless_overruled(cli):
    write_csv("in.csv", [["text"], *zip(GERMAN), ["One English line."]])
    assert "--any-language" in cli.refusal("label", "in.csv")
    assert len(cli.rows("label", "in.csv", "--any-language")) == 4

    assert "not in English (language code: de)" in cli("import", "in.csv", "--project", "study").stderr
    make_project(["An English text, added later."])
    cli("prelabel", "--project", "study")
    assert frame()["model_name"].notna().tolist() == [False] * 4 + [True]
    cli("prelabel", "--project", "study", "--any-language")
    assert frame()["model_name"].notna().all()


@pytest.mark.parametrize(
    "texts",
    [
        ["omg sooo hyped rn lmaooo", "@jo_b idk tbh smh #fml https://t.co/x", "ugh wtf bruh"],
        ["1", "007", "3.50", "😊"],
        [*GERMAN[:1], "This one is in English.", "And so is this one."],
    ],
)
def test_slang_numbers_and_a_stray_foreign_line_are_not_another_language(texts):
    assert affectory.label(texts)["model_name"].notna().all()


def test_the_docs_name_every_command():
    docs = "".join(path.read_text() for path in (Path(__file__).parents[1] / "docs").glob("*.md"))
    assert [name for name in main.commands if f"affectory {name}" not in docs] == []
    assert [
        name for group in ("users", "models", "projects") for name in main.commands[group].commands if name not in docs
    ] == []


def test_the_signatures_of_a_project_can_be_inspected():
    methods = inspect.getmembers(affectory.open_project("study"), inspect.ismethod)
    assert "texts" in {name: inspect.signature(method) for name, method in methods}["add"].parameters
