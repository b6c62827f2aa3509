import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import affectory
from affectory.core.models.folder import BUNDLED, GRAPH, ModelFolder
from affectory.core.runtime import devices
from affectory.core.runtime.cpu import TOKENS_A_BATCH, CpuRuntime
from affectory.core.runtime.gpu import TorchRuntime
from affectory.core.runtime.predictor import Predictor
from affectory.core.training.feelings import feeling_sentences
from affectory.core.training.recipe import Recipe, load_recipe
from affectory.values import EMOTION_SETS

VAD = ["model_valence", "model_arousal", "model_dominance"]
DEMO = pd.read_csv(Path(affectory.__file__).parent / "pages/demo.csv")["text"].tolist()
MISSES_IN_THE_MODEL_CARD = {"I close my eyes and let the tension melt away."}


@pytest.fixture(scope="module")
def folder():
    return ModelFolder.open()


def test_the_weights_exist_once_and_fit_in_40_mib():
    assert sum(path.stat().st_size for path in BUNDLED.iterdir()) < 40 * 2**20
    graph = onnx.load(BUNDLED / GRAPH, load_external_data=False)
    assert graph.ByteSize() < 2**19
    assert b"site-packages" not in graph.SerializeToString()


def test_the_bundled_recipe_is_the_one_that_made_the_bundled_model(folder):
    assert Recipe.model_validate(folder.manifest.training["recipe"]) == load_recipe("bundled")
    assert folder.emotions == EMOTION_SETS["goemotions"].names


@pytest.mark.parametrize(
    ("corpus", "floors"),
    [("emobank", {"valence_r": 0.80, "arousal_r": 0.545, "dominance_r": 0.52}), ("goemotions", {"macro_f1": 0.54})],
)
def test_accuracy_as_users_get_it(cli, corpora, corpus, floors):
    measures = json.loads(cli("evaluate", corpus, "--json").stdout)["measures"]
    for name, floor in floors.items():
        assert measures[name]["low"] < measures[name]["value"] < measures[name]["high"]
        # Rounding to int8 moves the third decimal from one CPU to another.
        assert measures[name]["value"] >= floor - 0.005


@pytest.mark.parametrize(
    ("kind", "dimension", "low", "high"),
    [
        ("calm", "arousal", 1, 3.5),
        ("sleepy", "arousal", 1, 3.5),
        ("panic", "arousal", 6.5, 9),
        ("rage", "arousal", 6.5, 9),
        ("fear", "dominance", 1, 3.5),
        ("helplessness", "dominance", 1, 3.5),
        ("pride", "dominance", 6, 9),
        ("rage", "dominance", 5, 9),
        ("denial", "valence", 1, 4),
        ("fact", "valence", 4.5, 5.5),
        ("fact", "arousal", 3, 5),
        ("fact", "dominance", 4.5, 5.5),
    ],
)
def test_levels_make_sense_on_sentences_that_it_was_not_trained_on(kind, dimension, low, high):
    unseen = feeling_sentences("test").query("kind == @kind")["text"]
    assert set(unseen).isdisjoint([*feeling_sentences("train")["text"], *feeling_sentences("dev")["text"]])
    values = affectory.label(unseen).set_index("text")[f"model_{dimension}"]
    assert low <= values.mean() <= high
    assert set(values.index[~values.between(low - 1.5, high + 1.5)]) <= MISSES_IN_THE_MODEL_CARD


def test_emotions_and_words_fit_a_plain_case():
    grateful, afraid = affectory.label(["Thank you so much for your help!", "I am scared of the dark."]).itertuples()
    assert (grateful.model_emotions[0], afraid.model_emotions[0]) == ("gratitude", "fear")
    assert {"grateful", "thankful"} & set(grateful.model_words)
    assert {"scared", "afraid"} & set(afraid.model_words)


def test_an_emoji_counts_and_its_skin_tone_does_not():
    sad, glad, light, dark = affectory.label(["today😭", "today😊", "ok 👍🏻", "ok 👍🏿"])["model_valence"]
    assert sad < 5 < glad
    assert light == dark


@given(st.lists(st.text(min_size=1).filter(str.strip) | st.sampled_from(DEMO), min_size=1, max_size=5))
def test_any_text_gets_a_whole_prelabel_that_does_not_depend_on_the_others(texts):
    together = affectory.label(texts, any_language=True)
    assert together[VAD].apply(lambda column: column.between(1, 9)).all(axis=None)
    assert all(len(set(words)) == 5 for words in together["model_words"])
    assert all(together["model_emotions"].map(len))
    assert affectory.label(texts[-1:], any_language=True).iloc[0].tolist() == together.iloc[-1].tolist()


def test_texts_that_share_a_batch_get_the_very_numbers_that_they_get_alone(folder):
    predictor, texts = Predictor(folder, CpuRuntime(folder)), DEMO[:60]
    assert len(list(predictor.windower.windows(texts).by_length(TOKENS_A_BATCH))) < len(texts) / 2
    for together, *alone in zip(predictor.read(texts), *(predictor.read([text]) for text in texts), strict=True):
        np.testing.assert_array_equal(together, np.concatenate(alone))


def test_a_long_text_is_read_to_its_end():
    filler = "The report lists the figures for each month. " * 40
    ends = ["I am miserable and I hate my life. " * 40, "I am so happy and I love my life. " * 40]
    sad, glad = affectory.label([filler + end for end in ends])["model_valence"]
    assert sad < 4.5 < 5.5 < glad


@given(st.lists(st.text() | st.sampled_from([" ".join(DEMO[:30]), *DEMO[:5]]), min_size=1, max_size=4))
def test_windows_cover_every_token_once_whatever_their_neighbours(folder, texts):
    windower = folder.windower()
    windows = windower.windows(texts)
    assert windows.lengths.max() <= 128
    for place, text in enumerate(texts):
        own = windows.take(np.flatnonzero(windows.texts == place))
        assert (own.lengths - 2).sum() == len(windower.token_ends(text)[1])
        np.testing.assert_equal(own.padded(0), windower.windows([text]).padded(0))


PARTS = st.sampled_from([" ", "  ", "\t", "\n", "\xa0", "\u0301", "\0", "hope", "less", "can't", "😭", "愛", "[SEP]"])


@given(st.lists(st.lists(PARTS | st.text(max_size=3) | st.sampled_from(DEMO)).map("".join), min_size=1, max_size=20))
def test_tokenising_each_distinct_piece_once_changes_no_window(folder, texts):
    by_piece, whole = folder.windower(), folder.windower()
    assert by_piece._spaces_divide
    whole._spaces_divide = False
    for some in (texts, [*DEMO[:30], *texts]):
        np.testing.assert_equal(vars(by_piece.windows(some)), vars(whole.windows(some)))


def test_kea_looks_up_whole_words_not_their_pieces(folder):
    *_, knowledge = folder.windower().windows(["Hopelessness hope zzxqy"]).padded(0)
    valence, lexicon = knowledge[0, 0], folder.lexicon
    assert valence[1] == valence[2] == lexicon.point("hopelessness")[0] - 0.5 < 0
    assert valence[3] == lexicon.point("hope")[0] - 0.5
    assert set(valence[4:]) == {0} == {valence[0]}


def test_the_gpu_path_gives_the_cpu_paths_results_in_bfloat16(folder):
    import torch

    device, texts = ("cuda", DEMO) if torch.cuda.is_available() else ("cpu", DEMO[::5])
    on_torch = Predictor(folder, TorchRuntime(folder, device, half=True))
    theirs, ours = on_torch.encode(texts), Predictor(folder, CpuRuntime(folder)).encode(texts)
    assert np.abs(theirs.vad - ours.vad).mean() * 8 < 0.1
    assert np.abs(theirs.probabilities - ours.probabilities).mean() < 0.01
    np.testing.assert_allclose(on_torch.encode(texts[:1]).vad, theirs.vad[:1], atol=0.02)


def test_working_ahead_as_on_a_gpu_changes_no_result(monkeypatch):
    texts = [*DEMO[:20], *[""] * 8, *DEMO[20:30]]
    plainly = affectory.label(texts, device="cpu")
    monkeypatch.setattr(CpuRuntime, "on_gpu", True)
    monkeypatch.setattr(CpuRuntime, "texts_a_call", 4)
    pd.testing.assert_frame_equal(affectory.label(texts, device="cpu"), plainly)


@pytest.mark.parametrize(("driver", "gpus", "chosen"), [(True, 1, "cuda"), (True, 0, "cpu"), (False, 0, "cpu")])
def test_auto_takes_a_gpu_where_there_is_one(monkeypatch, driver, gpus, chosen):
    monkeypatch.setattr(devices, "_has_gpu_driver", lambda: driver)
    monkeypatch.setattr(devices, "_gpu_count", lambda: gpus)
    assert devices.choose_device("auto") == chosen


def modules_after(*arguments):
    script = (
        "import sys; from affectory.cli.main import main; "
        f"main({list(arguments)!r}, standalone_mode=False); print(*sys.modules, file=sys.stderr)"
    )
    return set(
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stderr.split()
    )


def test_labelling_on_a_cpu_imports_nothing_heavy():
    Path("texts.txt").write_text("I feel fine.\n")
    loaded = modules_after("label", "texts.txt", *(["--device", "cpu"] * devices._has_gpu_driver()))
    assert "onnxruntime" in loaded
    assert loaded.isdisjoint({"torch", "transformers", "streamlit", "sqlalchemy", "pandas", "py3langid"})


def test_evaluating_and_training_need_neither_streamlit_nor_sqlalchemy():
    assert modules_after("evaluate", "feelings").isdisjoint({"streamlit", "sqlalchemy"})
    script = (
        "import sys, affectory.core.training.run; sys.exit('streamlit' in sys.modules or 'sqlalchemy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_the_gpu_path_goes_on_in_smaller_batches_when_memory_runs_out(folder):
    import torch

    def little_memory(_, inputs):
        if inputs[0].ids.numel() > 100:
            raise torch.OutOfMemoryError

    runtime = TorchRuntime(folder, "cpu", half=False)
    roomy = Predictor(folder, runtime).encode(DEMO[:20])
    runtime._network.register_forward_pre_hook(little_memory)
    np.testing.assert_allclose(Predictor(folder, runtime).encode(DEMO[:20]).vad, roomy.vad, atol=1e-4)
