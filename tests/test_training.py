"""The trainer, end to end, on a tiny encoder and a made-up corpus."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from helpers import frame, make_project, write_csv
from safetensors.torch import load_file
from tokenizers import Tokenizer
from transformers import BertConfig, BertForMaskedLM, BertModel, BertTokenizer, PreTrainedTokenizerFast

import affectory
from affectory.core.models.folder import BUNDLED, FILES, TOKENIZER, WEIGHTS, bundled_model
from affectory.core.training import lessons, run, trainer
from affectory.core.training.corpora import Corpus, load_corpus
from affectory.core.training.examples import make_examples
from affectory.core.training.recipe import Diet, load_recipe
from affectory.workflows.label import load_labeller

RECIPE = """
name = "tiny"
[network]
encoder = "encoder"
window = 16
[[stages]]
epochs = 10
batch_size = 8
encoder_rate = 3e-3
head_rate = 3e-3
frozen_layers = 0
[stages.corpora.goemotions]
[stages.corpora.emobank]
centre = [1, 1, 1]
slope = [0.25, 0.25, 0.25]
[finish]
levels = "emobank"
"""


@pytest.fixture(autouse=True)
def workshop():
    torch.manual_seed(0)
    config = BertConfig(hidden_size=32, num_hidden_layers=2, num_attention_heads=2, intermediate_size=64)
    BertModel(config).save_pretrained("encoder")
    tokenizer = Tokenizer.from_file(str(BUNDLED / TOKENIZER))
    PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained("encoder")
    for name in ("emobank", "goemotions"):
        Path("data", name).mkdir(parents=True)
    texts = [(f"the {thing} was {word}", word == "good") for thing in "abcdefgh" for word in ("good", "bad")] * 2
    rated = [[split, *[4.5 if good else 1.5] * 3, text] for split in ("train", "dev", "test") for text, good in texts]
    write_csv("data/emobank/emobank.csv", [["split", "V", "A", "D", "text"], *rated])
    Path("data/goemotions/emotions.txt").write_text("sadness\njoy\n")
    for split in ("train", "dev"):
        write_csv(f"data/goemotions/{split}.tsv", [[text, int(good), "x"] for text, good in texts], delimiter="\t")
    Path("tiny.toml").write_text(RECIPE)


def test_a_recipe_trains_a_model_that_labels_evaluates_and_serves_a_project(cli):
    cli("train", "tiny.toml", "--data", "data")
    assert {path.name for path in Path("tiny").iterdir()} == set(FILES)
    good, bad = affectory.label(["the z was good", "the z was bad"], model="tiny").itertuples()
    assert (good.model_emotions, bad.model_emotions) == (["joy"], ["sadness"])
    assert good.model_valence > 6.5
    assert bad.model_valence < 3.5
    scores = json.loads(cli("evaluate", "emobank", "--model", "tiny", "--data", "data", "--json").stdout)
    assert scores["measures"]["valence_r"]["value"] > 0.9
    assert "already holds" in cli.refusal("train", "tiny.toml", "--data", "data")

    make_project(["the z was good"], model="tiny")
    Path("tiny").rename("moved")
    make_project(["the z was bad"])
    assert frame()["model_name"].tolist() == [good.model_name] * 2
    cli("prelabel", "--project", "study", "--model", "bundled")
    assert frame()["model_name"].str.startswith("affectory-small").all()


def test_an_interrupted_run_goes_on_to_the_same_weights(monkeypatch):
    monkeypatch.setattr(trainer, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    Path("tiny.toml").write_text(RECIPE.replace("epochs = 10", "epochs = 1"))
    steps = []

    def train(output, stop_at=None):
        def progress(done, total):
            steps.append(done)
            if done == stop_at:
                raise KeyboardInterrupt

        run.run_recipe(load_recipe("tiny.toml"), Path(output), partial(load_corpus, data=Path("data")), "cpu", progress)
        return load_file(Path(output) / WEIGHTS)

    with pytest.raises(KeyboardInterrupt):
        train("broken", stop_at=3)
    resumed = train("broken")
    assert steps == list(range(1, 9))
    assert all(torch.equal(value, resumed[name]) for name, value in train("unbroken").items())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("epochs = 10", "epoch = 10", "stages.0.epochs"),
        ("corpora.goemotions", "corpora.diaries", "train_subtask1.csv is missing"),
        ("[stages.corpora.goemotions]", "", "needs a corpus with emotion labels"),
        ('name = "tiny"', "name = ", "not valid TOML"),
    ],
)
def test_a_bad_recipe_gets_a_message(cli, old, new, message):
    Path("tiny.toml").write_text(RECIPE.replace(old, new))
    assert message in cli.refusal("train", "tiny.toml", "--data", "data")


def test_an_adapter_is_stored_without_its_encoder_and_serves_a_project_and_its_backup(cli, home, monkeypatch):
    recipe = RECIPE.replace("window = 16", "window = 16\nadapter = { rank = 4, skipped_layers = 1 }")
    Path("tiny.toml").write_text(recipe.replace("3e-3", "1e-2"))
    cli("train", "tiny.toml", "--data", "data")
    stored = [name for name in load_file(Path("tiny") / WEIGHTS) if name.startswith("encoder.")]
    assert stored
    assert all(".layer.1." in name and ".lora_" in name for name in stored)
    make_project(["the z was good", "the z was bad"], model="tiny")
    labels = frame()["model_valence"].tolist()
    assert labels[0] > 6 > 4 > labels[1]

    cli("backup", "-o", "all.zip")
    monkeypatch.setenv("AFFECTORY_HOME", str(home.with_name("elsewhere")))
    cli("restore", "all.zip")
    cli("models", "export", "--project", "study", "-o", "again")
    assert affectory.label(frame()["text"], model="again")["model_valence"].tolist() == labels
    Path("encoder").rename("gone")
    assert "Cannot load the encoder" in cli.refusal("evaluate", "emobank", "--model", "tiny", "--data", "data")


STUDENT = """
unseen = ["emobank"]
teacher = { model = "tiny", variants = { goemotions = 2 }, varied_by = "rewriter", raters_share = 0.5 }
narrowing = { layers = [1], feed_forward = 32 }
network = { encoder = "encoder", window = 16, weight_bits = 7 }
[[stages]]
epochs = 12
batch_size = 8
encoder_rate = 3e-3
head_rate = 3e-3
frozen_layers = 0
loss = { positive = 1, temperature = 2, likeness = 1 }
corpora.lessons = {}
"""


def test_a_narrower_student_learns_ratings_from_its_teacher_alone_and_sees_no_held_out_text(cli, monkeypatch):
    cli("train", "tiny.toml", "--data", "data")
    BertForMaskedLM(BertConfig.from_pretrained("encoder")).save_pretrained("rewriter")
    BertTokenizer(Tokenizer.from_file(str(BUNDLED / TOKENIZER)).get_vocab()).save_pretrained("rewriter")
    held_out = [[split, 3, 3, 3, "The A was  good"] for split in ("dev", "test")]
    write_csv("data/emobank/emobank.csv", [["split", "V", "A", "D", "text"], *held_out])
    Path("student.toml").write_text(STUDENT)
    trained_on = {}

    def noting(diets, corpora, *rest):
        trained_on.update(zip(corpora["lessons"].texts, corpora["lessons"].votes, strict=True))
        return make_examples(diets, corpora, *rest)

    monkeypatch.setattr(run, "make_examples", noting)
    monkeypatch.setattr(lessons, "TEXTS_AT_A_TIME", 16)
    cli("train", "student.toml", "--data", "data")
    assert "the a was good" not in trained_on
    assert len(trained_on) > 30
    (teachers,) = load_labeller("tiny", "cpu").encode(["the a was bad"]).probabilities
    np.testing.assert_allclose(trained_on["the a was bad"], (teachers + np.array([1, 0])) / 2, atol=1e-5)

    narrowed = load_file(Path("student") / WEIGHTS)["encoder.encoder.layer.0.intermediate.dense.weight"]
    assert (narrowed.shape, narrowed.abs().max()) == ((32, 32), 63)
    texts = ["the z was good", "the z was bad"]
    taught, learnt = (load_labeller(model, "cpu").predictor.read(texts) for model in ("tiny", "student"))
    assert (abs(learnt.regression - taught.regression) < np.ptp(taught.regression, axis=0) / 5).all()
    assert affectory.label(texts, model="student")["model_emotions"].tolist() == [["joy"], ["sadness"]]


def test_texts_of_a_rare_emotion_are_shown_more_often():
    labels = ["joy"] * 95 + ["fear"] * 4 + ["joy|grief"]
    corpus = Corpus.of_labels([*["short"] * 99, "long " * 200], pd.Series(labels).str.get_dummies())

    def shown(**diet):
        examples = make_examples({"own": Diet(**diet)}, {"own": corpus}, corpus.emotions, bundled_model().windower())
        np.testing.assert_array_equal(examples.votes, corpus.votes[examples.windows.texts])
        return np.bincount(examples.windows.texts)[[0, 95, 99]].tolist()

    assert shown() == [1, 1, 2]
    assert shown(rare=0.16) == [1, 2, 4 * 2]
    assert shown(rare=0.16, repeats=3) == [3, 6, 12 * 2]


@pytest.mark.parametrize("name", ["large", "bundled", "distilled"])
def test_no_step_of_a_shipped_recipe_learns_from_a_held_out_text(name):
    step = load_recipe(name)
    while step:
        assert {"emobank", "goemotions", "editorials"} <= set(step.unseen)
        assert not any("editorials" in stage.corpora for stage in step.stages)
        if step.teacher:
            assert step.teacher.model in ("large", load_recipe("large").name)
            assert "editorials" not in step.teacher.variants
        step = step.after
