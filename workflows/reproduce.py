"""Running the papers' tables, and writing the results beside the papers' figures. It needs no database."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import msgspec
import numpy as np
from filelock import FileLock, Timeout

from ..core.lexicon.lexicon import stretched
from ..core.lexicon.placing import label_coordinates
from ..core.measures import TITLES, Scores, emotion_scores, vad_measures
from ..core.models.folder import ModelFolder, bundled_model
from ..core.runtime.naming import Namer
from ..core.runtime.predictor import Predictor, open_runtime
from ..core.training.corpora import Corpus, load_corpus
from ..core.training.recipe import Recipe, Variation, load_recipe
from ..core.training.tables import PaperTable, Row, table_named
from ..storage.files.writing import whole_or_nothing
from ..storage.home import home_folder
from ..values import AffectoryError, Progress, no_progress


@dataclass(frozen=True)
class Reproduction:
    output: Path
    small: bool = True
    seeds: int = 1
    rows: Sequence[str] = ()
    """Titles. With none, all rows run."""
    encoder: str | None = None
    data: Path | None = None
    device: str = "auto"


class Result(msgspec.Struct):
    model: str
    encoder: str
    seed: int
    n: int
    scores: Scores
    training: dict[str, object]


def _recipe(row: Row, options: Reproduction, seed: int) -> Recipe | None:
    if row.recipe == "bundled":
        return None
    own = row.model_dump(include={"corpus", "lexicon", "share"})
    changes, encoder = row.small if options.small else {}, row.encoder or options.encoder
    return load_recipe(row.recipe, Variation(small=options.small, encoder=encoder, seed=seed, changes=changes, **own))


def _path(row: Row, recipe: Recipe | None, options: Reproduction) -> Path:
    """Named after the recipe's hash, so that a changed recipe is never credited with an old result."""
    model = f"{recipe.name}-{recipe.key}" if recipe else bundled_model().name
    return (
        options.output / "runs" / f"{model}-on-{row.tested_on}{'' if row.naming == 'model' else '-' + row.naming}.json"
    )


def _scores(folder: ModelFolder, corpus: Corpus, naming: str, device: str) -> Scores:
    readings = Predictor(folder, open_runtime(folder, device)).read(corpus.texts)
    encodings = readings.calibrated(folder.manifest.calibration)
    vad = encodings.vad
    if folder.manifest.architecture.heads == ("emd",) and folder.coordinates is not None:
        vad = (readings.distributions * folder.coordinates).sum(-1)  # Eq. 8 as printed: not normalised.
    if not corpus.emotions:
        return Scores(vad_measures(corpus, vad))
    if naming == "model":
        return emotion_scores(corpus, *Namer(folder).unadapted(encodings, corpus.emotions))
    points = stretched(vad) if naming == "stretched" else vad
    nearness = -np.linalg.norm(points[..., None] - label_coordinates(corpus.emotions), axis=1)
    return emotion_scores(corpus, nearness, nearness == nearness.max(1, keepdims=True))


def _run(row: Row, recipe: Recipe | None, options: Reproduction, progress: Progress) -> Result:
    load = partial(load_corpus, data=options.data)
    corpus, folder = load(row.tested_on, "test"), bundled_model()
    if recipe:
        from ..core.training.run import trained_once

        folder = trained_once(recipe, home_folder() / "runs", load, options.device, progress)
    scores, manifest = _scores(folder, corpus, row.naming, options.device), folder.manifest
    record = {name: manifest.training.get(name) for name in ("corpora_sha256", "versions", "device")}
    record["test_sha256"] = corpus.checksum()
    return Result(
        folder.name, manifest.architecture.encoder, recipe.seed if recipe else 0, len(corpus.texts), scores, record
    )


def _runnable(table: PaperTable, options: Reproduction) -> list[Row]:
    return [row for row in table.rows if not (options.small and row.encoder)]


def _results(row: Row, options: Reproduction) -> Iterator[Result]:
    """Those of the seeds from 0 on, as far as they have been run."""
    for seed in range(1 if row.recipe == "bundled" else 1000):
        if not (path := _path(row, _recipe(row, options, seed), options)).exists():
            return
        yield msgspec.json.decode(path.read_bytes(), type=Result)


def _figure(value: float) -> str:
    return re.sub(r"\b0\.", ".", f"{value:.3f}")


def _cell(results: Sequence[Result], measure: str) -> str:
    found = [own.scores.measures[measure] for own in results if measure in own.scores.measures]
    if len(found) < 2:
        return "".join(f"{_figure(own.value)} ({_figure(own.low)} to {_figure(own.high)})" for own in found)
    values = [own.value for own in found]
    return f"{_figure(float(np.mean(values)))} ± {_figure(float(np.std(values, ddof=1)))}"


def _markdown(rows: Sequence[Sequence[object]]) -> str:
    header, *body = ("| " + " | ".join(map(str, row)) + " |" for row in rows)
    return "\n".join([header, "|---" * len(rows[0]) + "|", *body])


def report(name: str, options: Reproduction) -> str:
    table = table_named(name)
    found = {row.title: list(_results(row, options)) for row in _runnable(table, options)}
    rows: list[Sequence[object]] = [["System", "Seeds", *(TITLES[own] for own in table.measures), "Paper"]]
    for row in table.rows:
        results, paper = found.get(row.title, []), " / ".join(_figure(own) for own in row.paper if not math.isnan(own))
        rows.append([row.title, len(results) or "not run", *(_cell(results, own) for own in table.measures), paper])
    encoders = sorted({Path(own.encoder).name for results in found.values() for own in results})
    parts = [
        f"# {table.title}",
        table.about,
        f"Written by `affectory reproduce {name}`, with {'the small' if options.small else 'the papers’'} settings. "
        f"Encoder: {', '.join(encoders) or 'none yet'}.\n"
        "One seed has its 95% interval over the test texts. Several have their mean and standard deviation.",
        _markdown(rows),
    ]
    for pair in table.pairs:
        cases = [(label, answer) for label in pair for answer in pair]
        counts = [
            [
                title,
                *(
                    round(np.mean([(own.scores.confusion or {})[label][answer] for own in results]))
                    for label, answer in cases
                ),
            ]
            for title, results in found.items()
            if results
        ]
        parts += [_markdown([["Test texts", *(f"{label} as {answer}" for label, answer in cases)], *counts])] * bool(
            counts
        )
    return "\n\n".join(parts).replace("’", "'") + "\n"


def reproduce(name: str, options: Reproduction, tell: Callable[[str], None], progress: Progress = no_progress) -> Path:
    """Runs what has no result yet, and rewrites the table after each. Several processes can share the work."""
    table, page = table_named(name), options.output / f"{name}.md"
    runnable = {row.title.lower(): row for row in _runnable(table, options)}
    if unknown := {title.lower() for title in options.rows} - set(runnable):
        raise AffectoryError(f"{name} has no row {min(unknown)!r} to run. Choose from: {'; '.join(runnable)}.")
    locks = home_folder() / "runs"
    for folder in (options.output / "runs", locks):
        folder.mkdir(parents=True, exist_ok=True)

    def write(path: Path, content: bytes) -> None:
        with whole_or_nothing(path) as draft:
            draft.write_bytes(content)

    write(page, report(name, options).encode())
    for seed in range(options.seeds):
        for row in [runnable[title.lower()] for title in options.rows] or runnable.values():
            path = _path(row, recipe := _recipe(row, options, seed), options)
            try:
                with FileLock(locks / f".{path.name}.lock", blocking=False):
                    if not path.exists():
                        tell(f"{table.title}: {row.title}, seed {seed}")
                        write(path, msgspec.json.encode(_run(row, recipe, options, progress)) + b"\n")
                        write(page, report(name, options).encode())
            except Timeout:
                tell(f"{row.title}, seed {seed} is being run by another process.")
    return page
