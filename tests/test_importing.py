import gzip
import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
from helpers import (
    cards,
    decision,
    frame,
    make_project,
    peak_megabytes,
    read_csv,
    send,
    sentences,
    write_csv,
    write_jsonl,
)
from sqlalchemy import func, select

import affectory
from affectory.storage.db import tables


def import_rows(cli, rows, *options):
    return cli("import", write_csv("in.csv", rows), "--project", "study", "--no-prelabel", *options).stderr


def refusal_of(cli, rows, *options):
    return cli.refusal("import", write_csv("in.csv", rows), "--project", "study", "--no-prelabel", *options)


def test_importing_a_file_again_adds_nothing_and_keeps_the_ratings(cli):
    path = write_csv("in.csv", [["text"], ["Thanks!"], ["What a day."], ["Thanks!"]])
    project = make_project(path)
    send(project, decision(cards(project)[0], vad=(1, 1, 1)))
    before = frame()
    assert "Added 0 items to 'study'. Skipped 3 duplicates" in cli("import", path, "--project", "study").stderr
    pd.testing.assert_frame_equal(frame(), before)
    assert [key[-2:] for key in before["id"]] == ["-1", "-1", "-2"]
    assert before["status"].tolist().count("corrected") == 1


def test_the_same_text_under_another_id_is_another_item(cli):
    import_rows(cli, [["id", "text"], ["a", "Same"]])
    told = import_rows(cli, [["id", "text"], ["b", "Same"], ["b", "Same"], ["c", ""]])
    assert frame()["id"].tolist() == ["a", "b"]
    assert "1 row with no text (line 4)" in told
    assert "1 row that repeated" in told


def test_one_id_with_two_texts_is_an_error(cli):
    rows = [["id", "text"], ["a", "One"], ["b", "Two"], ["a", "Three"]]
    assert "line 4 has the id 'a', which line 2 has for another text" in refusal_of(cli, rows)
    import_rows(cli, rows[:2])
    assert "which the project has for another text" in refusal_of(cli, [rows[0], *rows[2:]])
    assert len(frame()) == 1
    import_rows(cli, rows, "--no-id")
    assert frame()["source_id"].tolist() == [None, "a", "b", "a"]


def test_the_users_columns_survive_whatever_they_are_called(cli):
    header = ["key", "body", "id", "text", "Valence", "status", "source_status", "a'b\"; DROP--"]
    import_rows(cli, [header, list("12345678")], "--id-column", "key", "--text-column", "body")
    cli("export", "--project", "study", "-o", "out.csv")
    (row,) = read_csv("out.csv")
    names = ["id", "text", "source_id", "source_text", "source_Valence", "source_source_status", *header[-2:]]
    assert list(row.items())[:8] == list(zip(names, "12345678", strict=True))
    assert (row["valence"], row["status"]) == ("", "unreviewed")


RATED = [
    ["id", "text", "Annotator", "Valence", "arousal", "emotions"],
    ["a", "Good", "ann", "7,5", "3", "Joy|love"],
    ["a", "Good", "bob", "8", "NA", "joy"],
    ["a", "Good", "cy", "9", "4", ""],
    ["b", "Unrated", "", "", "", ""],
]


def test_rows_with_one_id_are_ratings_of_one_item(cli):
    for _ in range(2):
        told = import_rows(cli, RATED, "--ratings")
        rated, unrated = frame().itertuples()
        assert (rated.valence, rated.arousal, rated.emotions) == (pytest.approx(24.5 / 3), 3.5, ["joy"])
        assert pd.isna(rated.dominance)
        assert (rated.status, rated.n_ratings, rated.n_blind, unrated.status) == ("rated", 3, 3, "unreviewed")
    assert "3 ratings that the project already has" in told
    assert frame(layout="ratings")["annotator"].tolist() == ["ann", "bob", "cy"]


def test_ratings_with_no_annotator_are_each_by_another_person(cli):
    rows = [["id", "text", "valence"], ["a", "Good", 7], ["a", "Good", 7], ["a", "Good", 4]]
    for _ in range(2):
        import_rows(cli, rows, "--ratings")
        assert frame()[["valence", "n_ratings"]].to_numpy().tolist() == [[6, 3]]


def test_with_no_ids_two_peoples_ratings_of_a_text_meet(cli, database):
    import_rows(
        cli, [["text", "annotator", "valence"], ["Good", "ann", 6], ["Good", "bob", 8], ["Bad", "ann", 2]], "--ratings"
    )
    import_rows(cli, [["text", "valence"], ["Bad", 3]], "--ratings", "--annotator", "bob")
    assert frame()[["text", "valence"]].to_numpy().tolist() == [["Good", 7], ["Bad", 2.5]]


def test_ratings_of_known_items_take_them_out_of_the_queue(cli):
    project = make_project(["Good", "Bad"], prelabel=False)
    import_rows(cli, [["text", "valence"], ["Bad", 3]], "--ratings")
    assert [card.text for card in cards(project)] == ["Good"]


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("valence", "0", "line 3: the valence 0 is outside the scale 1 to 9"),
        ("valence", "high", "line 3: the valence 'high' is not a number"),
        ("valence", "inf", "not a number"),
        ("emotions", "glee", "'glee' is not in the project's set"),
        ("other", "1", "no column valence"),
    ],
)
def test_a_bad_rating_stores_nothing(cli, column, value, message):
    assert message in refusal_of(cli, [["text", column], ["Fine", ""], ["Odd", value]], "--ratings")
    assert cli("projects").stdout == ""


def test_scales_lock_at_the_first_rating(cli):
    import_rows(cli, [["text"], ["One"]])
    import_rows(cli, [["text", "valence"], ["Two", 0]], "--scale", "-2..2", "--ratings")
    assert "its first rating locked" in refusal_of(cli, [["text"], ["Three"]], "--scale", "1..9")
    assert frame()["valence"].fillna(99).tolist() == [99, 0]


def test_a_group_is_handed_out_in_order_with_only_its_earlier_items_as_context(cli):
    rows = [[f"{group}{n}", group, n, f"s{n}"] for n in (10, 2, 1) for group in "xyz"]
    options = ["--group-column", "talk", "--order-column", "n", "--speaker-column", "who"]
    import_rows(cli, [["text", "talk", "n", "who"], *rows], *options)
    dealt = cards(make_project(["x1"], prelabel=False))
    for start in (0, 3, 6):
        first, second, third = dealt[start : start + 3]
        assert [card.text for card in (first, second, third)] == [first.text[0] + n for n in ("1", "2", "10")]
        assert (first.context, third.context) == ([], [("s1", first.text), ("s2", second.text)])


def test_a_group_stays_with_one_annotator():
    talk = pd.DataFrame({"text": sentences(100), "talk": "one"})
    project = make_project(talk, group_column="talk", prelabel=False)
    assert len(cards(project, "ann")) < 100
    assert cards(project, "bob") == []


def test_a_list_of_turns_becomes_items(cli):
    talks = [
        {"id": "t1", "emotion": "sad", "turns": ["My dog died.", "I am so sorry."]},
        {"id": "t2", "emotion": "glad", "turns": [{"role": "user", "content": "I won!"}]},
    ]
    for _ in range(2):
        cli("import", write_jsonl("in.jsonl", talks), "--project", "study", "--turns-column", "turns", "--no-prelabel")
    assert frame().iloc[:, :6].to_numpy().tolist() == [
        ["t1/1", "My dog died.", "sad", "t1", 1, None],
        ["t1/2", "I am so sorry.", "sad", "t1", 2, None],
        ["t2/1", "I won!", "glad", "t2", 1, "user"],
    ]


def test_empathetic_dialogues_imports_turn_by_turn(cli, corpora):
    import os

    path = Path(os.environ["AFFECTORY_DATA"]) / "empathetic_dialogues/dev.jsonl"
    cli("import", path, "--project", "study", "--no-prelabel")
    turns = [turn for line in path.read_bytes().splitlines() for turn in json.loads(line)["turns"] if turn.strip()]
    assert frame()["text"].tolist() == turns


def test_long_texts_are_split_into_sentences_if_asked():
    project = make_project(["I met Mr. Ito today. It went well!\n\nNow I rest."], sentences=True, prelabel=False)
    assert [card.text for card in cards(project)] == ["I met Mr. Ito today.", "It went well!", "Now I rest."]


def test_a_killed_import_shows_nothing_and_the_next_one_clears_it_away(database):
    make_project(["Already here"], prelabel=False)
    script = (
        "import os, affectory; from affectory.storage.db.staging import Stage; "
        "Stage.reveal = lambda *_: os._exit(9); affectory.open_project('study').add(['Half', 'way'], prelabel=False)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    with database.reading() as connection:
        assert connection.scalar(select(func.count()).select_from(tables.items)) == 3
    assert frame()["text"].tolist() == ["Already here"]
    assert affectory.open_project("study").add(["way"], prelabel=False).added == 1
    assert sorted(card.text for card in cards(make_project(["way"], prelabel=False))) == ["Already here", "way"]


@pytest.mark.parametrize("ending", ["csv", "jsonl", "parquet"])
def test_memory_does_not_grow_with_the_rows(ending):
    def peak(count):
        table = pd.DataFrame({"id": range(count), "text": "The weather was fine all day, and so were we. " * 8})
        write = {
            "csv": table.to_csv,
            "parquet": table.to_parquet,
            "jsonl": partial(table.to_json, orient="records", lines=True),
        }
        write[ending](f"in.{ending}")
        return peak_megabytes("import", f"in.{ending}", "--project", f"of {count}", "--no-prelabel")[0]

    # The larger file has 60 MB more.
    assert peak(170_000) - peak(20_000) < 25


def test_a_small_file_that_unpacks_past_the_limit_is_refused_in_little_memory():
    Path("bomb.csv.gz").write_bytes(gzip.compress(b"text\n") + gzip.compress(b"a\n" * 1_000_000) * 6)
    megabytes, told = peak_megabytes("import", "bomb.csv.gz", "--project", "study")
    assert "more than 5,000,000 rows" in told
    assert megabytes < 300
