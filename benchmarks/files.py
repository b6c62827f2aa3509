"""Import and export against pandas with `to_sql` and `read_sql`. Usage: files.py [ROWS ...] [FORMAT ...]"""

import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
from common import AFFECTORY, distinct_sentences, generate_prelabels, print_table, process, scratch, seconds

import affectory

READERS = {
    "csv": pd.read_csv,
    "tsv": lambda path: pd.read_csv(path, sep="\t"),
    "jsonl": lambda path: pd.read_json(path, lines=True),
    "json": pd.read_json,
    "parquet": pd.read_parquet,
    "xlsx": lambda path: pd.read_excel(path, engine="calamine"),
}
WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "tsv": lambda frame, path: frame.to_csv(path, sep="\t", index=False),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "json": lambda frame, path: frame.to_json(path, orient="records"),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False, engine="xlsxwriter"),
}


def measure(frame: pd.DataFrame, ending: str, folder: Path) -> list[str]:
    """pandas exports the same table that Affectory does, read from one SQLite table."""
    source, output, project = folder / f"in.{ending}", folder / f"out.{ending}", affectory.open_project("study")
    WRITERS[ending](frame, source)
    affectory.open_project("warm").add(["A first import makes the database."], prelabel=False)
    with closing(sqlite3.connect(folder / "pandas.sqlite3")) as plain:
        their_import = seconds(lambda: READERS[ending](source).to_sql("items", plain, index=False))
        our_import = seconds(project.add, source, prelabel=False)
        generate_prelabels("study")
        our_export = seconds(project.export, output)
        project.export(folder / "flat.csv")
        pd.read_csv(folder / "flat.csv").to_sql("export", plain, index=False)
        their_export = seconds(lambda: WRITERS[ending](pd.read_sql("SELECT * FROM export", plain), output))
    took, memory = process(*AFFECTORY, "import", source, "--project", "by command", "--no-prelabel")
    ratios = (
        f"{ours:.2f} s ({ours / theirs:.1f}×)"
        for ours, theirs in ((our_import, their_import), (our_export, their_export))
    )
    return [*ratios, f"{took:.2f} s, {memory:.0f} MB"]


def rows(counts: list[int], endings: list[str]) -> Iterator[list[str]]:
    for count in counts:
        random = np.random.default_rng(0)
        columns = {"id": [f"post-{n}" for n in range(count)], "text": distinct_sentences(count)}
        frame = pd.DataFrame(
            {**columns, "writer": random.integers(0, 5000, count), "site": random.choice(["north", "south"], count)}
        )
        for ending in endings:
            with scratch() as folder:
                yield [f"{count:,}", ending, *measure(frame, ending, folder)]


if __name__ == "__main__":
    header = ["Rows", "Format", "Import (× pandas)", "Export (× pandas)", "`affectory import`, whole process"]
    counts, endings = (
        [int(own) for own in sys.argv[1:] if own.isdigit()],
        [own for own in sys.argv[1:] if own in READERS],
    )
    print_table(header, rows(counts or [5000, 1_000_000], endings or list(READERS)))
