"""Make the built-in lexicon: `python -m affectory.core.lexicon.build`, with AFFECTORY_DATA set.

Kernel ridge regression predicts V, A and D from a word's embedding. It learns from the Glasgow Norms
(Scott et al. 2019) and the model-labelled feeling words. A word that it learnt from the norms is predicted
with that rating left out, so the lexicon copies none of them.
"""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import torch
from sklearn.metrics.pairwise import rbf_kernel
from transformers import AutoModel, AutoTokenizer
from wordfreq import word_frequency

from ...values import DIMENSIONS, Floats
from ..training.corpora import data_folder, load_corpus
from .feeling_words import rated_feeling_words
from .lexicon import BUILT_IN, Lexicon

ENCODER = "sentence-transformers/all-mpnet-base-v2"
SIZE = 20_000
GAMMA = 0.5
RIDGE = 0.3
FEELING_WORD_WEIGHT = 4
CREDIT = (
    "Model-labelled: predicted from all-mpnet-base-v2 embeddings by a regression on the Glasgow Norms "
    "(Scott et al. 2019, CC BY 4.0) and Affectory's model-labelled feeling words. "
    "Words chosen with wordfreq (Speer 2022). CC BY-SA 4.0."
)


def glasgow_norms() -> pd.DataFrame:
    table = pd.read_csv(data_folder(None) / "glasgow/glasgow_norms.csv", keep_default_na=False, index_col="Word")
    without_gloss = table.index.str.fullmatch("[a-z]+")
    return table[without_gloss].rename(columns=str.lower)[list(DIMENSIONS)]


def choose_words(rated: set[str], required: set[str]) -> list[str]:
    """The commonest words that the training corpora write in lower case, which leaves out most names."""
    texts = (
        text for name in ("emobank", "goemotions", "movies", "diaries") for text in load_corpus(name, "train").texts
    )
    seen = {word for text in texts for word in re.findall(r"(?<![\w'’])[a-z]{2,}(?![\w'’])", text)}
    ranked = sorted(seen | rated | required, key=lambda word: (word not in required, -word_frequency(word, "en"), word))
    return sorted(ranked[:SIZE])


@torch.inference_mode()
def embed(words: Sequence[str]) -> Floats:
    tokenizer, encoder = AutoTokenizer.from_pretrained(ENCODER), AutoModel.from_pretrained(ENCODER)
    sums = []
    for start in range(0, len(words), 128):
        batch = tokenizer(list(words[start : start + 128]), padding=True, return_tensors="pt")
        sums.append((encoder(**batch).last_hidden_state * batch["attention_mask"][..., None]).sum(1))
    return torch.nn.functional.normalize(torch.cat(sums)).numpy()


def predict(known: Floats, ratings: Floats, weights: Floats, every: Floats) -> tuple[Floats, Floats]:
    """Leave-one-out predictions for the `known` embeddings, in closed form, and plain ones for `every` one."""
    mean = ratings.mean(0)
    inverse = np.linalg.inv(rbf_kernel(known, gamma=GAMMA) + np.diag(RIDGE / weights))
    dual = inverse @ (ratings - mean)
    return ratings - dual / np.diag(inverse)[:, None], rbf_kernel(every, known, gamma=GAMMA) @ dual + mean


def main() -> None:
    norms, feelings = glasgow_norms(), rated_feeling_words()
    rated = pd.concat([feelings, norms.drop(feelings.index, errors="ignore")])
    words = choose_words(set(rated.index), set(feelings.index))
    vocabulary = pd.Index(sorted({*words, *rated.index}))
    embeddings = embed(list(vocabulary))
    weights = np.where(rated.index.isin(feelings.index), FEELING_WORD_WEIGHT, 1.0)
    left_out, predicted = predict(
        embeddings[vocabulary.get_indexer(rated.index)], rated.to_numpy(), weights, embeddings
    )
    points = pd.DataFrame(predicted, index=vocabulary, columns=list(DIMENSIONS))
    from_norms = pd.DataFrame(left_out, index=rated.index, columns=list(DIMENSIONS)).drop(feelings.index)
    points.loc[from_norms.index] = from_norms
    print("r with the Glasgow Norms, each word left out:", from_norms.corrwith(norms).round(2).to_dict())
    unit = ((points.loc[words].to_numpy(np.float32) - 1) / 8).clip(0, 1)
    Lexicon(CREDIT, tuple(words), unit, tuple(feelings.index)).save(BUILT_IN)


if __name__ == "__main__":
    main()
