"""A project that learns: versions, honest figures, and intervals."""

import json
import os
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import cards, decision, frame, make_project, read_jsonl, send, set_up

import affectory
from affectory.core.learning import adapting
from affectory.core.runtime.predictor import Predictor
from affectory.storage.db import tables
from affectory.storage.db.ratings import rating_table
from affectory.workflows import jobs, trust, versions
from affectory.workflows.projects import project_named

MODEL = ["model_valence", "model_arousal", "model_dominance", "model_emotions"]


@cache
def demo():
    """The demo's texts, rated by a team whose arousal lies two points below the model's."""
    labelled = affectory.label(pd.read_csv(Path(affectory.__file__).parent / "pages/demo.csv")[["text"]])
    noise = np.random.default_rng(0).normal(0, 0.4, len(labelled))
    return labelled[["text"]].assign(arousal=(labelled["model_arousal"] - 2 + noise).round().clip(1, 9))


def rate(project, dealt):
    truth = demo().set_index("text")["arousal"]
    for card in dealt:
        valence, _, dominance = card.prelabel.vad if card.prelabel else (None,) * 3
        send(project, decision(card, vad=(valence, truth[card.text], dominance)))


@pytest.fixture
def adapted(cli):
    """With 60 imported ratings, and 140 texts besides."""
    make_project(demo()[:60], ratings=True, annotator="ann")
    make_project(demo()[60:][["text"]])
    before = frame()
    assert "Adapted to 60 ratings" in cli("adapt", "--project", "study").stderr
    return before


def test_ratings_adapt_the_model_by_themselves_with_no_pass_through_the_encoder(database, monkeypatch):
    project = make_project(demo()[["text"]])
    before, dealt = frame(), cards(project)
    monkeypatch.setattr(Predictor, "read", None)
    rate(project, dealt[:4])
    assert not jobs.run_free_job(database, "adapt", "cpu")
    rate(project, dealt[4:25])
    assert jobs.run_free_job(database, "adapt", "cpu")
    after = frame()
    errors = [(own["model_arousal"] - demo()["arousal"]).abs().mean() for own in (before, after)]
    assert errors[1] < 0.6 < 1.5 < errors[0]
    for same in ("model_valence", "model_dominance", "model_emotions", "model_words"):
        assert after[same].tolist() == before[same].tolist()
    assert set(after["model_name"]) == {f"{project.version.name}-v2"}

    # A card that was dealt before is stored as it was shown, and the next ones come from the new version.
    send(project, decision(dealt[25]))
    shown = frame(layout="ratings").set_index("id").loc[dealt[25].key]
    assert (shown["model_name"], shown["shown_arousal"]) == (project.version.name, dealt[25].prelabel.vad[1])
    assert cards(project)[0].prelabel.model.endswith("-v2")
    with database.reading() as connection:
        assert len(connection.execute(tables.prelabels.select()).all()) == 200


def test_versions_are_listed_compared_rolled_back_and_frozen(cli, adapted):
    assert "Nothing changed" in affectory.open_project("study").adapt()
    assert "adapted from 1  60" in cli("models", "--project", "study").stdout
    rows = [line.split() for line in cli("models", "compare", 1, 2, "--project", "study").stdout.splitlines()]
    first, second = (float(row[3]) for row in rows if row[1] == "arousal")
    assert second < first / 2
    cli("models", "use", 1, "--project", "study")
    pd.testing.assert_frame_equal(frame()[[*MODEL, "model_name"]], adapted[[*MODEL, "model_name"]])
    for command in ("adapt", "finetune"):
        assert "frozen" in cli.refusal(command, "--project", "study")
    assert "no version 9" in cli.refusal("models", "use", 9, "--project", "study")
    cli("models", "unfreeze", "--project", "study")
    assert "-v3" in cli("adapt", "--project", "study").stderr


def test_a_version_labels_the_same_in_its_project_as_a_folder_and_from_a_backup(cli, adapted, monkeypatch, tmp_path):
    stored = frame()
    cli("models", "export", "--project", "study", "-o", "taken")
    cli("backup", "-o", "one.zip", "--project", "study")
    by_project = affectory.label(stored["text"], project="study")
    monkeypatch.setenv("AFFECTORY_HOME", str(tmp_path / "elsewhere"))
    make_project(stored[["text"]], "new", model="taken")
    cli("restore", "one.zip")
    for labelled in (by_project, affectory.label(stored["text"], model="taken"), frame()):
        for column in ("model_arousal", "model_arousal_low", "model_arousal_high"):
            np.testing.assert_allclose(labelled[column], stored[column], atol=0.005)
    np.testing.assert_allclose(frame("new")["model_arousal"], stored["model_arousal"], atol=0.005)
    assert "adapted from 1  60" in cli("models", "--project", "study").stdout
    make_project(demo()[:60], "new", ratings=True)
    assert affectory.open_project("new").evaluate()["n"] == 0


def test_what_is_set_aside_is_unlearnt(cli, adapted):
    assert "Went back" in cli("exclude", "--project", "study", "--annotator", "ann", "--reason", "Pilot").stderr
    pd.testing.assert_frame_equal(frame()[MODEL], adapted[MODEL])


def test_emotions_that_the_model_lacks_are_learnt_as_the_team_uses_them():
    """Here that is the opposite of what the words mean, which is all that the model has to go by at first."""
    moods = np.where(affectory.label(demo()["text"])["model_valence"] > 5, "gloomy", "sunny")
    make_project(
        demo()[["text"]].assign(emotions=[*moods[:100], *[None] * 100]).sample(frac=1, random_state=0),
        ratings=True,
        emotions="sunny,gloomy",
    )

    def right():
        return (frame().set_index("text")["model_emotions"][demo()["text"][100:]].str[0] == moods[100:]).mean()

    assert right() < 0.5
    affectory.open_project("study").adapt()
    assert right() > 0.8


def test_a_validation_sample_comes_first_is_blind_and_is_never_learnt_from(cli, database, adapted):
    cli("models", "validate", 30, "--project", "study")
    project = set_up(order="file")
    dealt = cards(project)
    assert [card.blind for card in dealt] == [True] * 30 + [False] * 30
    send(project, *(decision(card, vad=(9, 9, 9)) for card in dealt[:30]))
    assert "adaptation to 60 ratings" in cli("adapt", "--project", "study").stderr
    result = json.loads(cli("evaluate", "--project", "study", "--json").stdout)
    predicted = frame().set_index("id")["model_arousal"][[card.key for card in dealt[:30]]]
    assert (result["method"], result["n"], result["model"]) == ("the validation sample", 30, project.version.name)
    assert result["arousal"]["bias"] == pytest.approx(predicted.mean() - 9, abs=0.001)
    cli("export", "--project", "study", "--layout", "training", "-o", "set")
    assert {card.key for card in dealt[:30]} <= {row["id"] for row in read_jsonl("set/test.jsonl")}


def test_accuracy_counts_neither_assisted_ratings_nor_what_the_model_has_learnt_by_heart(cli, database):
    project = make_project(demo()[["text"]][:20], "assisted")
    send(project, *map(decision, cards(project)))
    assert "Too little data: 0 items" in cli("evaluate", "--project", "assisted").stdout

    # Each writer has a level of their own, which can be learnt from their texts but says nothing of another writer.
    random, texts = np.random.default_rng(0), demo()["text"][:20]
    rows = [
        {"text": f"{text} ({day})", "writer": writer, "valence": np.clip(level + random.normal(0, 0.2), 1, 9)}
        for writer, (text, level) in enumerate(zip(texts, random.uniform(2, 8, 20), strict=True))
        for day in range(8)
    ]
    make_project(pd.DataFrame(rows), ratings=True, group_column="writer")
    affectory.open_project("study").adapt()
    valence = affectory.open_project("study").evaluate()["valence"]
    assert (valence["n_items"], valence["error"] > 1.2, valence["r"] < 0.5) == (160, True, True)
    assert valence["r_between_interval"][0] < valence["r_between"] < valence["r_between_interval"][1]
    assert abs(valence["r_within"]) < 0.3


def test_reading_the_ratings_takes_steps_in_proportion_to_their_number(database):
    def steps(count):
        raters = [demo()[:20].assign(annotator=f"rater {number}") for number in range(count)]
        make_project(pd.concat(raters).assign(id=range(20 * count)), str(count), ratings=True)
        affectory.open_project(str(count)).adapt()
        project, taken = project_named(database, str(count)), []
        assert project.version.number == 2
        with database.reading() as connection:
            connection.connection.set_progress_handler(lambda: taken.append(1), 10)
            assert len(rating_table(connection, project, "rate")) == 20 * count
            connection.connection.set_progress_handler(None, 0)
        return len(taken)

    assert steps(12) < 5 * steps(3)


def test_the_learning_curve_falls(database, adapted):
    curve = trust.learning_curve(database, project_named(database, "study"))
    errors = [own["arousal"].estimates["error"].value for own in curve.values()]
    assert list(curve) == [0, 10, 25, 48]
    assert errors[0] == pytest.approx((adapted["model_arousal"] - adapted["arousal"]).abs().mean(), abs=0.01)
    assert errors[-1] < errors[0] / 2
    assert versions.starting_point(database, project_named(database, "study")).number == 1


def test_the_learning_curve_is_fitted_again_only_when_the_ratings_change(database, adapted, monkeypatch):
    def curve():
        return trust.learning_curve(database, project_named(database, "study"))

    def last_error(found):
        return found[max(found)]["arousal"].estimates["error"].value

    first = curve()
    with monkeypatch.context() as patched:
        patched.delattr(adapting, "adapt")
        assert last_error(curve()) == last_error(first)
    affectory.open_project("study").exclude("A slip", item=adapted["id"][0])
    assert max(curve()) == max(first) - 1


def test_the_intervals_cover_four_in_five_unseen_editorials(cli, corpora):
    table = pd.read_csv(Path(os.environ["AFFECTORY_DATA"]) / "vader/editorials.csv", keep_default_na=False)
    table = table[["id", "text", "valence"]].sample(900, random_state=0).reset_index(drop=True)
    make_project(table.assign(valence=table["valence"][:400]), ratings=True, scale="-4..4")
    assert "model_valence_low" not in frame()
    affectory.open_project("study").adapt()
    unseen = frame()[400:]
    assert (
        0.74 < table["valence"][400:].between(unseen["model_valence_low"], unseen["model_valence_high"]).mean() < 0.86
    )
    cli("export", "--project", "study", "-o", "out.csv")
    assert make_project(Path("out.csv"), "copy", ratings=True, prelabel=False).columns == ()


def test_a_rated_file_is_evaluated_with_no_project(cli):
    demo()[:40].to_csv("rated.csv", index=False)
    result = json.loads(cli("evaluate", "rated.csv", "--json").stdout)
    assert (result["n"], list(result["measures"])) == (40, ["arousal_r"])
    assert result["measures"]["arousal_r"]["value"] > 0.8
