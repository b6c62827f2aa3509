"""The feeling words: adjectives that complete "I feel ...", with model-labelled ratings from 1 to 9."""

from pathlib import Path

import pandas as pd


def rated_feeling_words() -> pd.DataFrame:
    return pd.read_csv(Path(__file__).with_name("feeling_words.csv"), index_col="word")
