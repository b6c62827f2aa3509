"""Model-labelled sentences that span the whole of each scale, 1 to 9.

The public corpora hold means of several raters, which stay near the middle. These sentences teach and
test the levels: where calm, rage, helplessness and a plain fact belong.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from ....values import DIMENSIONS, Floats
from ...lexicon.feeling_words import rated_feeling_words

NEUTRAL = np.array([5.0, 4.0, 5.0])
FRAMES_A_WORD = 4

# Each frame has the share of the word's distance from neutral that it keeps.
_FRAMES = {
    "I feel {}.": 0.9,
    "I am {}": 0.9,
    "{}": 0.9,
    "I'm so {}.": 1.0,
    "feeling really {} today": 1.0,
    "I have never been this {} in my life.": 1.05,
    "Honestly I'm completely {} right now": 1.05,
    "I was {} all evening.": 0.85,
    "The whole thing left me {}.": 0.9,
    "She looked {} when she came in.": 0.75,
    "He said that he felt {}.": 0.75,
    "We were all {} afterwards.": 0.85,
    "I'm a bit {}, I suppose.": 0.55,
    "Lately I've been slightly {}.": 0.55,
    "After the meeting I went home feeling {}.": 0.9,
    "It's Tuesday, I'm on the bus and I am very {}.": 0.95,
}
_DENIALS = ("I am not {}.", "I don't feel {} at all.", "not {}", "I'm no longer {}.", "She wasn't {} about it.")


def _denied(rating: Floats) -> Floats:
    """Denying a pleasant feeling is unpleasant, while denying an unpleasant one is only mildly good."""
    shares = [-0.65, 0.0, -0.4] if rating[0] > NEUTRAL[0] else [-0.25, -0.1, -0.25]
    return NEUTRAL + (rating - NEUTRAL) * shares


def _framed_words() -> pd.DataFrame:
    random = np.random.default_rng(0)
    words = rated_feeling_words()
    rows = []
    for word, rating in zip(words.index, words.to_numpy(float), strict=True):
        for frame in random.choice(list(_FRAMES), FRAMES_A_WORD, replace=False):
            rows.append([frame.format(word), *(NEUTRAL + (rating - NEUTRAL) * _FRAMES[frame]).clip(1, 9)])
        if abs(rating[0] - NEUTRAL[0]) >= 2:
            rows.append([random.choice(_DENIALS).format(word), *_denied(rating)])
    return pd.DataFrame(rows, columns=["text", *DIMENSIONS])


def feeling_sentences(split: str) -> pd.DataFrame:
    written = pd.read_csv(Path(__file__).with_name(f"{split}.tsv"), sep="\t", keep_default_na=False)
    return pd.concat([written, _framed_words()], ignore_index=True) if split == "train" else written
