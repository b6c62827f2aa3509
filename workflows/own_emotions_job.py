"""Training on the user's own emotions as a project's job. The model becomes a version, for the lead to choose."""

import shutil

import msgspec
import pandas as pd

from ..core.models.folder import MANIFEST, ModelFolder
from ..core.training.corpora import Corpus
from ..core.training.recipe import Recipe
from ..storage.db import jobs
from ..storage.db.database import Database
from ..storage.db.projects import Project
from ..storage.files.writing import whole_or_nothing
from . import versions
from .jobs import Run, latest_job
from .own_emotions import train_on
from .projects import training_path

ORDER = "order.json"


class _Order(msgspec.Struct):
    """Kept in a file, so that the job goes on after a restart."""

    recipe: str
    texts: list[str]
    votes: dict[str, list[float]]
    multi_label: bool


def start_training(database: Database, project: Project, corpus: Corpus, recipe: Recipe) -> None:
    if (job := latest_job(database, project, "train")) and job.is_open:
        return
    folder, votes = (
        training_path(database, project, "train"),
        dict(zip(corpus.emotions, corpus.votes.T.tolist(), strict=True)),
    )
    folder.parent.mkdir(exist_ok=True)
    with database.lock(folder.name), whole_or_nothing(folder) as draft:
        shutil.rmtree(folder, ignore_errors=True)
        draft.mkdir()
        (draft / ORDER).write_bytes(
            msgspec.json.encode(_Order(recipe.model_dump_json(), corpus.texts, votes, corpus.multi_label))
        )
    with database.writing() as connection:
        jobs.add_job(connection, project.id, "train")


def work(run: Run) -> str:
    with run.workshop() as folder:
        if not (folder / "model" / MANIFEST).exists():
            order = msgspec.json.decode((folder / ORDER).read_bytes(), type=_Order)
            corpus = Corpus.of_labels(order.texts, pd.DataFrame(order.votes), multi_label=order.multi_label)
            train_on(corpus, Recipe.model_validate_json(order.recipe), folder / "model", run.device, run.step_counter())
        version = versions.register(run.database, run.project, ModelFolder.open(folder / "model"))
    return f"{version.name} is ready as version {version.number}. Under Versions you can use it here, or download it."
