"""Emotion sets that the model was not trained on, and training it on one."""

import itertools
import json
from pathlib import Path

import pandas as pd
import pytest
from helpers import frame, make_project, set_up, write_csv, write_jsonl

import affectory
from affectory.core.models.folder import ModelFolder
from affectory.storage.files.reading import open_table
from affectory.values import EMOTION_SETS
from affectory.workflows.own_emotions import read_labelled

TEXTS = {
    "furious": "I am absolutely furious with them!",
    "grateful": "Thank you so much for all your help.",
    "lonely": "I feel so alone, nobody ever calls.",
}
THINGS = "tea rain work chess jazz soup golf snow maths bread paint trains yoga cats wine poems rice cars bees maps"


def test_every_set_gets_prelabels_at_once_and_says_which_are_untrained(cli):
    file = write_csv("in.csv", [["text"], *zip(TEXTS.values())])
    for name, emotions in EMOTION_SETS.items():
        told = cli("import", file, "--project", name, "--emotions", name).stderr
        assert ("Untrained" in told) == (name not in ("goemotions", "ekman"))
        assert all(own and set(own) <= set(emotions.names) for own in frame(name)["model_emotions"])
    typed = cli.rows("label", file, "--emotions", ",".join(TEXTS), "--one-emotion")
    assert [row["model_emotions"] for row in typed] == list(TEXTS)
    assert affectory.label(["What a wonderful day!"], emotions="furious,terrified")["model_emotions"][0] == []


def test_changing_the_set_prelabels_again_also_when_frozen_until_a_rating_locks_it(cli):
    make_project(list(TEXTS.values()))
    cli("models", "freeze", "--project", "study")
    set_up(emotions=",".join(TEXTS), one_emotion=True)
    assert frame()["model_emotions"].tolist() == [[name] for name in TEXTS]
    make_project(pd.DataFrame({"id": "x", "text": "Hm.", "emotions": ["furious", "lonely"]}), ratings=True)
    assert frame().iloc[-1]["emotion_status"] == "no agreement"
    assert "locked" in cli.refusal("setup", "--project", "study", "--emotions", "ekman")


def test_untrained_emotions_reach_their_top_1_on_empathetic_dialogues(cli, corpora):
    scores = json.loads(cli("evaluate", "empathetic-situations", "--json").stdout)
    assert scores["measures"]["top_1"]["value"] >= 0.30
    assert sum(sum(row.values()) for row in scores["confusion"].values()) == scores["n"]
    assert len(scores["untrained"]) == 31


ROWS = [(f"This is text {i}", [["joy"], ["fear"], ["fear", "joy"]][i % 3]) for i in range(36)]


@pytest.mark.parametrize(
    ("write", "emotions"),
    [
        (
            lambda: write_csv(
                "a.csv",
                [
                    ["id", "Text", "Emotion"],
                    *([i, text, " | ".join(own).upper()] for i, (text, own) in enumerate(ROWS)),
                ],
            ),
            None,
        ),
        (lambda: write_csv("a.csv", [["text", "tags"], *ROWS, ["Not labelled", ""]]), None),
        (lambda: write_jsonl("a.jsonl", [{"text": text, "labels": own} for text, own in ROWS]), None),
        (
            lambda: write_csv(
                "a.csv",
                [["text", "fear", "joy"], *([text, int("fear" in own), int("joy" in own)] for text, own in ROWS)],
            ),
            None,
        ),
        (
            lambda: write_csv(
                "a.tsv",
                ([text, ", ".join(str(1 + (name == "joy")) for name in own)] for text, own in ROWS),
                delimiter="\t",
            ),
            "fear,joy",
        ),
    ],
)
def test_labels_are_read_however_they_are_written(write, emotions):
    with open_table(write()) as table:
        corpus = read_labelled(table, None, None, emotions)
    assert (corpus.texts, corpus.emotions, corpus.multi_label) == ([text for text, _ in ROWS], ("fear", "joy"), True)
    assert corpus.votes.tolist() == [["fear" in own, "joy" in own] for _, own in ROWS]


def test_category_labels_alone_train_a_model_that_gives_them_and_vad(cli):
    rows = itertools.product(THINGS.split(), {"I love": "smitten", "I hate": "ticked off"}.items())
    file = write_csv("own.csv", [["text", "label"], *([f"{start} {thing}", label] for thing, (start, label) in rows)])
    train = ("train", "own-emotions", "--data", file, "--place", "smitten=8,2,5")
    assert "embedding, near" in cli(*train, "--dry-run").stdout
    assert not Path("own-emotions").exists()
    assert "on 1..9" in cli.refusal(*train, "--place", "ticked off=0,5,5")
    cli(*train)
    love, hate = affectory.label(["I love zebras", "I hate zebras"], model="own-emotions").itertuples()
    assert (love.model_emotions, hate.model_emotions) == (["smitten"], ["ticked off"])
    assert [love.model_valence, love.model_arousal] == pytest.approx([8, 2], abs=0.5)
    assert hate.model_valence < 4
    assert len(ModelFolder.open("own-emotions").manifest.learnt_texts) == 40


def test_numbered_labels_need_their_names(cli):
    file = write_csv("own.csv", [["text", "label"], *([f"Text {i}", i % 3] for i in range(40))])
    assert "numbers 0 to 2" in cli.refusal("train", "own-emotions", "--data", file)
