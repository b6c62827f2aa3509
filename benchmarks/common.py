"""What the benchmarks share: texts, timing and tables. Run them on a machine that does nothing else."""

import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

import affectory
from affectory.core.training.corpora import load_corpus

# The benchmarks do what a user does with the tests' own helpers.
sys.path.append(str(Path(__file__).parents[1] / "tests"))

AFFECTORY = (sys.executable, "-m", "affectory")


def distinct_sentences(count: int) -> list[str]:
    """Dev and test texts of EmoBank and GoEmotions."""
    corpora = (load_corpus(name, split) for name in ("emobank", "goemotions") for split in ("dev", "test"))
    return distinct([text for corpus in corpora for text in corpus.texts], count)


def distinct(given: Iterable[str], count: int) -> list[str]:
    """Shuffled. Past the given texts, they come again with a number."""
    texts = sorted({text for text in given if text.strip()})
    random.Random(0).shuffle(texts)
    return [texts[n % len(texts)] + (f" ({n // len(texts)})" if n >= len(texts) else "") for n in range(count)]


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["AFFECTORY_HOME"] = str(Path(folder) / "home")
        yield Path(folder)


def generate_prelabels(name: str) -> None:
    from affectory.workflows.projects import open_database, project_named

    project = project_named(open_database(), name)
    unit = "(random() & 65535) / 65536.0"
    with open_database().writing() as connection:
        connection.exec_driver_sql(
            "INSERT INTO prelabels (item_id, version_id, valence, arousal, dominance, emotions, words) "
            f"SELECT id, ?, {unit}, {unit}, {unit}, 'joy|love', 'glad|happy|fond|loved|warm' "
            "FROM items WHERE project_id = ?",
            (project.version.id, project.id),
        )


def prelabelled_project(count: int) -> pd.DataFrame:
    """Makes `study` and gives its table. Items past the first 1,000 take their pre-labels, jittered, and encodings."""
    from affectory.workflows.projects import open_database

    sites, project = np.random.default_rng(0).choice(list("abcde"), count), affectory.open_project("study")
    table = pd.DataFrame({"id": range(count), "text": distinct_sentences(count), "site": sites})
    project.add(table[:1000])
    if count > 1000:
        project.add(table[1000:], prelabel=False)
    jittered = ", ".join(f"{name} * 0.9 + (random() & 1023) / 10240.0" for name in ("valence", "arousal", "dominance"))
    copies = {"prelabels": f"version_id, id, {jittered}, emotions, words"}
    copies |= {"encodings": "id, model_id, embedding, outputs, words"} if count <= 100_000 else {}
    with open_database().writing() as connection:
        for name, columns in copies.items():
            connection.exec_driver_sql(
                f"INSERT INTO {name} SELECT {columns} FROM items CROSS JOIN {name} ON item_id = id % 1000 + 1 "
                "WHERE id > 1000"
            )
    return table


def forget_jobs() -> None:
    """Or a server would be busy with them while it is timed."""
    from affectory.workflows.projects import open_database

    with open_database().writing() as connection:
        connection.exec_driver_sql("DELETE FROM jobs")


def seconds(work: Callable[..., object], *arguments: object, **options: object) -> float:
    started = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - started


def process(*command: object) -> tuple[float, float]:
    """A command's seconds and its peak memory in MB. A small process starts it, as a child inherits the peak."""
    script = (
        "import resource, subprocess, sys, time; started = time.perf_counter(); "
        "subprocess.run(sys.argv[1:], check=True, capture_output=True); "
        "print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000)"
    )
    took, memory = subprocess.check_output([sys.executable, "-c", script, *map(str, command)]).split()
    return float(took), float(memory)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
