"""Learning from ratings. Usage: learning.py [replay] [order] [speed] [finetune [SEED ...]]

The editorials and the diaries' test file are replayed on the scale 1 to 9. A quarter of the documents or writers are
held out. The others come in a random order: by group, as the queue hands them out, or with their texts mixed.
"""

import itertools
import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from common import distinct_sentences, print_table, scratch, seconds

import affectory
from affectory.core.learning.adapting import adapt, predictions
from affectory.core.learning.evidence import Evidence
from affectory.values import DIMENSIONS, Encodings
from affectory.workflows import versions
from affectory.workflows.label import load_labeller
from affectory.workflows.projects import open_database, project_named

SEEDS, SIZES, CORPORA = range(5), (0, 25, 50, 200, None), ("editorials", "diaries")


@cache
def corpus(name: str) -> pd.DataFrame:
    data = Path(os.environ["AFFECTORY_DATA"])
    if name == "editorials":
        table = pd.read_csv(data / "vader/editorials.csv", keep_default_na=False)
        table = table.assign(group=table["id"].str.split("_").str[0], valence=table["valence"] + 5)
    else:
        table = pd.read_csv(data / "diaries/test_labels_subtask1.csv", keep_default_na=False)
        table = table.assign(group=table["user_id"], valence=table["valence"] * 2 + 5, arousal=table["arousal"] * 4 + 1)
    return table.filter(["text", "group", *DIMENSIONS])


@cache
def encoded(name: str) -> Encodings:
    return load_labeller(None, "cpu").encode(corpus(name)["text"].tolist())


def evidence_of(name: str) -> Evidence:
    table, own = corpus(name), encoded(name)
    vad, nothing = (table.reindex(columns=list(DIMENSIONS)).to_numpy() - 1) / 8, np.zeros((len(table), 1))
    unrated = (vad * np.nan, nothing * np.nan, nothing[:, 0] > 0)
    groups = pd.factorize(table["group"])[0]
    return Evidence(np.arange(len(table)), groups, vad, *unrated, own.vad, nothing, nothing > 0, own.embeddings)


def split(name: str, seed: int) -> tuple[np.ndarray, np.ndarray]:
    groups = pd.factorize(corpus(name)["group"])[0]
    places = np.random.default_rng(seed).permutation(groups.max() + 1)[groups]
    rows = np.argsort(places, kind="stable")
    return rows[places[rows] % 4 > 0], rows[places[rows] % 4 == 0]


def errors(evidence: Evidence, taught: np.ndarray, tested: np.ndarray) -> np.ndarray:
    adaptation, held_out = adapt(evidence.take(taught), ["none"]).adaptation, evidence.take(tested)
    return abs(predictions(adaptation, held_out, ["none"])[0] - held_out.vad).mean(0) * 8


def rows_of(name: str, label: str, curves: Sequence[Sequence[np.ndarray]]) -> Iterator[list[str]]:
    for dimension, curve in zip(DIMENSIONS, np.mean(curves, axis=0).T, strict=True):
        if not np.isnan(curve[0]):
            yield [f"{name}, {dimension}", label, *(f"{own:.3f}" for own in curve)]


def replay() -> None:
    """The model is shifted, and not the ratings, as ratings at the end of the scale could not follow."""
    rows = []
    for name in CORPORA:
        plain = evidence_of(name)
        for (label, mixed), shift in itertools.product({"by group": False, "mixed": True}.items(), (0, 2, -2)):
            evidence, curves = replace(plain, model_vad=plain.model_vad + shift / 8), []
            for seed in SEEDS:
                taught, tested = split(name, seed)
                taught = np.random.default_rng(seed).permutation(taught) if mixed else taught
                curves.append([errors(evidence, taught[:size], tested) for size in SIZES])
            rows += rows_of(name, f"{label}, {shift:+}", curves)
    header = ["Mean error", "Order, shift", "0 ratings", "25", "50", "200", "All"]
    print_table(header, sorted(rows, key=lambda row: row[0]))


def order() -> None:
    """Least certain first: by the probability of the model's likeliest emotion."""
    rows = []
    for name in CORPORA:
        evidence, certainty = evidence_of(name), encoded(name).probabilities.max(1)
        for label in ("random", "least certain first"):
            curves = []
            for seed in SEEDS:
                taught, tested = split(name, seed)
                keys = np.random.default_rng(seed).random(len(taught)) if label == "random" else certainty[taught]
                curves.append([errors(evidence, taught[np.argsort(keys)][:size], tested) for size in SIZES[1:-1]])
            rows += rows_of(name, label, curves)
    print_table(["Mean error", "Order", "25 ratings", "50", "200"], sorted(rows, key=lambda row: row[0]))


def finetune(seeds: Sequence[int] = SEEDS) -> None:
    """Through a project. Each model is scored on the held-out quarter, whether or not it was adopted."""

    def rows() -> Iterator[list[object]]:
        for seed in seeds:
            for name in CORPORA:
                taught, tested = (corpus(name).iloc[own] for own in split(name, seed))
                with scratch() as folder:
                    project, scores = affectory.open_project("study"), []
                    project.add(taught, ratings=True, group_column="group")
                    for learn in (project.adapt, project.finetune):
                        message, stored = learn(), project_named(open_database(), "study")
                        newest = max(versions.history(open_database(), stored))
                        versions.export_version(open_database(), stored, newest, folder / str(newest))
                        labelled = affectory.label(tested, model=folder / str(newest))
                        rated = (own for own in DIMENSIONS if own in tested)
                        scores.append(
                            " / ".join(f"{(labelled[f'model_{own}'] - tested[own]).abs().mean():.3f}" for own in rated)
                        )
                    yield [name, seed, len(taught), *scores, "now in use" in message]

    print_table(["Corpus", "Seed", "Ratings", "Error, adapted", "Fine-tuned", "Adopted"], rows())


def speed() -> None:
    with scratch():
        project, random = affectory.open_project("study"), np.random.default_rng(0)
        rated = affectory.label(corpus("editorials")[["text"]][:1000])
        values = {name: (rated[f"model_{name}"] - random.uniform(0, 2, 1000)).clip(1, 9) for name in DIMENSIONS}
        project.add(rated[["text"]].assign(**values, emotions=rated["model_emotions"].str[:1]), ratings=True)
        times = [seconds(project.adapt)]
        project.add(pd.DataFrame({"id": range(99_000), "text": distinct_sentences(99_000)}), prelabel=False)
        with open_database().writing() as connection:
            connection.exec_driver_sql(
                "INSERT INTO encodings SELECT id, model_id, embedding, outputs, words FROM items "
                "JOIN encodings ON item_id = id % 1000 + 1 WHERE id > 1000"
            )
        stored = project_named(open_database(), "study")
        versions.roll_to(open_database(), stored, 1)
        times.append(seconds(versions.roll_to, open_database(), stored, stored.version.number))
    with scratch():
        project = affectory.open_project("study")
        project.add(corpus("editorials")[:1000], ratings=True, group_column="group")
        times.append(seconds(project.finetune))
    header = ["Adapting to 1,000 ratings", "Refreshing 100,000 pre-labels", "Fine-tuning on 1,000 ratings"]
    print_table(header, [[f"{own:.2f} s" for own in times]])


if __name__ == "__main__":
    seeds = [int(own) for own in sys.argv[1:] if own.isdigit()] or SEEDS
    parts = {"replay": replay, "order": order, "speed": speed, "finetune": lambda: finetune(seeds)}
    for part in [own for own in sys.argv[1:] if not own.isdigit()] or parts:
        parts[part]()
