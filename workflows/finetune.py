"""Fine-tuning a project's model as a job, and judging a fine-tuned model against the adapted one."""

import shutil
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd

from ..core.learning.adapting import FEWEST_FIRM, adapt, predictions
from ..core.models.folder import MANIFEST, ModelFolder
from ..storage.db import jobs
from ..storage.db.database import Database
from ..storage.db.projects import Project
from ..storage.files.writing import whole_or_nothing
from ..values import DIMENSIONS, AffectoryError, counted, split_list
from . import versions
from .adapt import scores_of
from .evidence import Ratings, as_evidence, gather
from .jobs import Run, latest_job
from .label import load_labeller
from .projects import refreshed, training_path
from .quality import by_item
from .texts import text_hash
from .training_set import LABELS, SCALES, Row, fine_tune_on, read_training_set

FEWEST_ITEMS = 50
TEST_SHARE, DEV_SHARE = 0.15, 0.1
MOST_TESTED = 2000


def _splits(teaching: pd.DataFrame) -> pd.Series:
    """By item. Units go in the order of their hashes, so a later run holds out mostly the same ones."""
    units = teaching.drop_duplicates("item_id").groupby("unit")["hash"].agg(["min", "size"])
    units = units.iloc[np.argsort([text_hash(own) for own in units["min"]])]
    before = (units["size"].cumsum() - units["size"]) / units["size"].sum()
    tested = before < TEST_SHARE
    stops = ~tested & (before < before[~tested].min() + DEV_SHARE)
    split = pd.Series(np.select([tested, stops], ["test", "dev"], "train"), units.index)
    return teaching.drop_duplicates("item_id").set_index("item_id")["unit"].map(split)


def _write_training_set(database: Database, project: Project, folder: Path) -> None:
    with database.reading() as connection:
        table = Ratings.read(connection, project).table
    teaching = table[table["teaches"]]
    if (count := teaching["item_id"].nunique()) < FEWEST_ITEMS:
        raise AffectoryError(
            f"Fine-tuning takes {FEWEST_ITEMS} rated items to learn from, and there are {count}. Rate more first."
        )
    verdicts, splits = by_item(teaching, project), _splits(teaching)
    verdicts["text"] = teaching.groupby("item_id")["text"].first()
    verdicts[[name for name in DIMENSIONS if name not in project.study.dimensions]] = np.nan
    for split in ("train", "dev"):
        rows = (
            Row(
                own.text,
                own.valence,
                own.arousal,
                own.dominance,
                None if pd.isna(own.emotions) else split_list(own.emotions),
            )
            for own in verdicts[splits.reindex(verdicts.index) == split].itertuples()
        )
        (folder / f"{split}.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(rows))
    (folder / LABELS).write_text("\n".join(project.emotions.names), encoding="utf-8")
    (folder / SCALES).write_text(str(project.scales), encoding="utf-8")
    read_training_set(folder)


def start_fine_tuning(database: Database, project: Project) -> None:
    """One that was interrupted goes on. The verdicts are copied now, so that it can."""
    versions.refuse_if_frozen(project)
    if (job := latest_job(database, project, "finetune")) and job.is_open:
        return
    folder = training_path(database, project)
    folder.parent.mkdir(exist_ok=True)
    with database.lock(folder.name), whole_or_nothing(folder) as draft:
        shutil.rmtree(folder, ignore_errors=True)
        draft.mkdir()
        _write_training_set(database, project, draft)
    with database.writing() as connection:
        jobs.add_job(connection, project.id, "finetune")


def add_model(database: Database, project: Project, model: str | Path, device: str) -> str:
    """Make it a version, and the current one if it beats today's, adapted, on items that neither has learnt from."""
    folder, names = ModelFolder.open(model), project.emotions.names
    if any(own.version.digest == folder.digest for own in versions.history(database, project).values()):
        return f"The project has this model already. `affectory models --project` lists it as {folder.name}."
    with database.reading() as connection:
        ratings = Ratings.read(connection, project)
        gathered = gather(
            connection, project, ratings, versions.folder_of(database, project.version), project.version.model_id
        )
    learnt = ratings.table[ratings.table["hash"].isin(folder.manifest.learnt_texts)]
    scores, wins, count = {}, False, 0
    if gathered:
        table, evidence = gathered.table, gathered.evidence
        taken = np.isin(evidence.units, [*learnt["unit"], *evidence.units[gathered.rows("seen")]])
        tested = np.flatnonzero(gathered.rows("teaches") & ~taken & evidence.firm.any(1))[:MOST_TESTED]
        count = len(np.unique(evidence.items[tested]))
    if gathered and count >= FEWEST_FIRM:
        taught = gathered.adapts & ~np.isin(evidence.units, evidence.units[tested])
        rival, own = adapt(evidence.take(taught), names).adaptation, evidence.take(tested)
        encodings = load_labeller(folder.path, device).encode(table["text"].iloc[tested].tolist())
        new = as_evidence(table.iloc[tested], project, folder, encodings).evidence
        losses = (
            own.losses(*predictions(rival, own, names)),
            new.losses(*predictions(folder.manifest.adaptation, new, names)),
        )
        scores = scores_of(*losses, project, f"{counted(count, 'held-out item')}, against the adapted model")
        judged = own.firm.sum(0) >= FEWEST_FIRM
        old, now = (np.nanmean(own[:, judged], axis=0) for own in losses)
        wins = bool(np.sum((now - old) / (now + old + 1e-9)) < 0)
    origin = "fine-tuned" if len(learnt) else "chosen"
    lessons = learnt["id"][learnt["teaches"]].tolist()
    version = versions.register(database, project, folder, origin=origin, decision_ids=lessons, scores=scores)
    kept = f"It is kept as version {version.number}, which the Models page or `affectory models use` can choose."
    if not scores:
        return f"There are too few held-out ratings to judge {version.name}, so it was not adopted. {kept}"
    if not wins:
        return f"{version.name} did not beat the adapted model on {counted(count, 'held-out item')}. {kept}"
    # An adaptation that came in meanwhile is no reason to give up.
    if refreshed(database, project).frozen:
        return f"{version.name} beat the adapted model, but the project's model is frozen. {kept}"
    versions.switch_to(database, project, version)
    return f"{version.name} beat the adapted model on {counted(count, 'held-out item')}, and is now in use."


def work(run: Run) -> str:
    database = run.database
    with run.workshop() as folder:
        if not (folder / "model" / MANIFEST).exists():
            base = versions.folder_of(database, versions.starting_point(database, run.project)).path
            fine_tune_on(
                folder, base, folder / "model", run.device, run.step_counter(), lambda own: run.note(losses=own)
            )
        run.note(seconds_left=None)
        return add_model(database, refreshed(database, run.project), folder / "model", run.device)
