"""The papers' recipes, each on a tiny encoder of its own architecture, and their corpora, measures and tables."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from helpers import write_csv
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from tokenizers import ByteLevelBPETokenizer, Tokenizer

from affectory.core.measures import emotion_scores
from affectory.core.models import emd, kea
from affectory.core.models.folder import BUNDLED, TOKENIZER
from affectory.core.runtime.cpu import CpuRuntime
from affectory.core.runtime.gpu import TorchRuntime
from affectory.core.runtime.predictor import Predictor
from affectory.core.training.corpora import Corpus, load_corpus
from affectory.core.training.recipe import Variation, load_recipe, shipped_recipes
from affectory.core.training.run import trained_once
from affectory.core.training.tables import paper_tables
from affectory.values import no_progress

TEXTS = [(f"the {thing} was {word}", word == "good") for thing in "abcdefghij" for word in ("good", "bad")]
TINY = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
PAPERS = [name for name in shipped_recipes() if not name.startswith(("bundled", "large", "distilled", "own-emotions"))]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """Encoders, and made-up corpora in the published layouts."""
    shop = tmp_path_factory.mktemp("shop")
    torch.manual_seed(0)
    pieces = ByteLevelBPETokenizer()
    pieces.train_from_iterator([text for text, _ in TEXTS], special_tokens=["<s>", "<pad>", "</s>", "<unk>", "<mask>"])
    trained = json.loads(pieces.to_str())["model"]
    transformers.RobertaTokenizer(trained["vocab"], list(map(tuple, trained["merges"]))).save_pretrained(
        shop / "roberta"
    )
    config = transformers.RobertaConfig(vocab_size=len(trained["vocab"]), max_position_embeddings=514, **TINY)
    transformers.RobertaForMaskedLM(config).save_pretrained(shop / "roberta")
    transformers.BertModel(transformers.BertConfig(**TINY)).save_pretrained(shop / "bert")
    transformers.ElectraForPreTraining(transformers.ElectraConfig(embedding_size=8, **TINY)).save_pretrained(
        shop / "electra"
    )
    for name in ("bert", "electra"):
        transformers.BertTokenizer(Tokenizer.from_file(str(BUNDLED / TOKENIZER)).get_vocab()).save_pretrained(
            shop / name
        )

    for name in ("emobank", "semeval", "isear", "empathetic_dialogues"):
        (shop / name).mkdir()
    rated = [[split, *[4.5 if good else 1.5] * 3, text] for split in ("train", "dev", "test") for text, good in TEXTS]
    write_csv(shop / "emobank/emobank.csv", [["split", "V", "A", "D", "text"], *rated])
    tweets = "".join(f'1\t"@Ann {text} &amp; so\t{good:d}\t{not good:d}\t0\r\n' for text, good in TEXTS)
    for split in ("train", "dev", "test-gold"):
        (shop / f"semeval/2018-E-c-En-{split}.txt").write_text("ID\tTweet\tjoy\tsadness\ttrust\r\n" + tweets)
    answers = "".join(f"1|{'joy' if good else 'guilt'}|{text} á so|and so|1|\n" for text, good in TEXTS)
    (shop / "isear/isear.csv").write_text("ID|Field1|SIT|STATE|\n" + answers, encoding="utf-8")
    turns = "".join(
        f"hit:{i},1,{'proud' if good else 'afraid'},Well_comma_ so,1,{turn},5|5,{',extra' * (i == 3)}\n"
        for i, (text, good) in enumerate(TEXTS)
        for turn in (text, '"Oh_comma_ no')
    )
    for split in ("train", "valid", "test"):
        header = "conv_id,utterance_idx,context,prompt,speaker_idx,utterance,selfeval,tags\n"
        (shop / f"empathetic_dialogues/{split}.csv").write_text(header + turns)
    return shop


def test_corpora_are_read_in_their_published_form(cli, shop):
    tweets, talks = load_corpus("semeval", "test", shop), load_corpus("empathetic-dialogues", "dev", shop)
    assert (tweets.texts[0], tweets.votes[0].tolist()) == ('"@user the a was good & so', [1, 0, 0])
    assert (talks.texts[3], talks.emotions[talks.votes[3].argmax()]) == ('the b was bad\n"Oh, no', "afraid")
    parts = [load_corpus("isear", split, shop) for split in ("train", "dev", "test")]
    assert sorted(text for own in parts for text in own.texts) == sorted(f"{text} so and so" for text, _ in TEXTS)
    assert ([len(own.texts) for own in parts], parts[0].votes.sum(0).tolist()) == ([14, 3, 3], [7, 7])
    assert "competitions.codalab.org" in cli.refusal("evaluate", "semeval", "--data", ".")


def test_the_ekman_grouping_keeps_every_text(corpora):
    fine, ekman = load_corpus("goemotions", "dev"), load_corpus("goemotions-ekman", "dev")
    assert ekman.votes.any(1).all()
    assert ekman.votes[fine.votes[:, fine.emotions.index("grief")] > 0, ekman.emotions.index("sadness")].all()


@pytest.mark.parametrize("name", PAPERS)
def test_a_recipe_trains_end_to_end_and_runs_alike_in_both_runtimes(cli, shop, name):
    encoder = load_recipe(name).network.encoder
    kind = next(own for own in ("roberta", "electra", "bert") if own in encoder)
    lexicon = [["word", "emotion", "score"], ["good", "joy", 0.9], ["bad", "fear", 0.7]]
    cli("lexicon", "add", write_csv("eil.csv", lexicon))
    own = {"lexicon": "eil"} if name.startswith("kea") else {}
    recipe = load_recipe(name, Variation(encoder=str(shop / kind), **own))
    folder = trained_once(recipe, shop / "runs", partial(load_corpus, data=shop), "cpu", no_progress)

    texts = ["the z was good", "the z was bad\nand then it was good again"]
    runtimes = (CpuRuntime(folder), TorchRuntime(folder, "cpu", half=False))
    ours, theirs = (Predictor(folder, own).read(texts) for own in runtimes)
    for field, other in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(field, other, atol=0.02)
    record = folder.manifest.training
    assert record["masked_language_loss"] == (name == "emd-mlm")
    assert record["losses"]
    assert {"lexicon", *recipe.stages[0].corpora} == set(record["corpora_sha256"])
    if name.startswith("kea"):
        assert folder.windower().windows(["good\nbad"]).ids.tolist()[2::2] == [102, 102]
    if name == "emd-supervised":
        assert folder.emotions == ("joy", "sadness", "trust")


def test_every_row_of_every_table_names_a_recipe_that_loads_and_has_the_papers_figures_in_order():
    for table in paper_tables().values():
        for row in table.rows:
            variation = Variation(corpus=row.corpus, share=row.share, small=not row.encoder)
            assert ("e5-small" in load_recipe(row.recipe, variation).network.encoder) == (not row.encoder)
            assert len(row.paper) in (0, len(table.measures))


def test_reproduce_runs_a_row_once_and_writes_it_beside_the_paper(cli, shop):
    run = ("reproduce", "zero-shot", "--full", "--encoder", shop / "roberta", "--data", shop, "--row", "isear")
    assert "ISEAR, seed 0" in cli(*run).stderr
    again = cli(*run, "--seeds", 2)
    assert "seed 0" not in again.stderr
    rows = {
        line.split(" | ")[0]: line for line in Path("results/zero-shot.md").read_text(encoding="utf-8").splitlines()
    }
    assert all(own in rows["| ISEAR"] for own in ("| 2 |", "±", ".611 / .083 / .242"))
    assert "not run" in rows["| SemEval"]
    assert "no row" in cli.refusal(*run, "--row", "nothing")


@given(st.integers(0, 1000), st.booleans())
def test_the_measures_are_scikit_learns(seed, multi_label):
    random = np.random.default_rng(seed)
    scores = random.random((40, 5))
    gold = random.random((40, 5)) < 0.3 if multi_label else np.eye(5, dtype=bool)[random.integers(0, 5, 40)]
    named = scores > 0.6 if multi_label else scores == scores.max(1, keepdims=True)
    found = emotion_scores(Corpus([""] * 40, np.zeros((40, 3)), tuple("abcde"), gold * 1.0, multi_label), scores, named)
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(gold, named, average="macro", zero_division=0)
    expected = {
        "macro_f1": f1,
        "micro_f1": metrics.f1_score(gold, named, average="micro"),
        "precision": precision,
        "recall": recall,
    }
    if multi_label:
        expected["jaccard"] = metrics.jaccard_score(gold, named, average="samples", zero_division=1)
    else:
        expected |= {
            f"top_{k}": metrics.top_k_accuracy_score(gold.argmax(1), scores, k=k, labels=range(5)) for k in (1, 3)
        }
        assert found.confusion["a"]["b"] == (gold[:, 0] & named[:, 1]).sum()
    assert {name: own.value for name, own in found.measures.items()} == pytest.approx(expected)
    assert all(own.low <= own.high for own in found.measures.values())


@pytest.mark.parametrize("name", kea.POOLINGS)
def test_each_pooling_ignores_padding_and_learns_from_the_lexicon(name):
    torch.manual_seed(0)
    pooling, hidden, knowledge = (
        kea.POOLINGS[name](8, 6, 3),
        torch.randn(2, 5, 8),
        torch.rand(2, 3, 6, requires_grad=True),
    )
    mask = torch.arange(5) < torch.tensor([[3], [5]])
    together = pooling(hidden, mask, knowledge)[0]
    torch.testing.assert_close(together[:1], pooling(hidden[:1, :3], mask[:1, :3], knowledge[:1])[0])
    (together * torch.randn_like(together)).sum().backward()
    assert knowledge.grad[:, :, :3].abs().min() > 0


def test_the_supervised_layer_starts_as_equation_8_and_cross_entropy_ignores_order():
    coordinates, predicted = (
        torch.tensor([[0.1, 0.5, 0.9]] * 3),
        torch.tensor([[[0.5, 0.5, 0.0]] * 3, [[0.5, 0.0, 0.5]] * 3]),
    )
    torch.testing.assert_close(emd.EmdRegression(coordinates)(predicted), emd.expectation(predicted, coordinates))
    votes = torch.tensor([[1.0, 0, 0]] * 2)
    assert emd.cross_entropy(votes, predicted, multi_label=False).tolist() == pytest.approx([3 * np.log(2)] * 2)
    near, far = emd.emd_loss(votes, predicted, coordinates, multi_label=False)
    assert near < far
