"""Fine-tuning the bundled model, on a few short texts."""

import itertools
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import Server, cards, decision, frame, make_project, send, wait_until

import affectory
from affectory.core.models.folder import ModelFolder
from affectory.workflows import finetune, jobs, versions
from affectory.workflows.projects import project_named, training_path

THINGS = "tea rain work chess jazz soup golf snow maths bread paint trains yoga cats wine poems rice cars bees maps"


def rated():
    """The model knows love, and has never seen grumpy."""
    answers = {"I love": {"valence": 6, "emotions": "love"}, "I hate": {"valence": 4, "emotions": "grumpy"}}
    rows = itertools.product(THINGS.split(), answers, ("Monday", "Friday"))
    return pd.DataFrame({"text": f"{feeling} {thing} on {day}", **answers[feeling]} for thing, feeling, day in rows)


@pytest.fixture
def study():
    return make_project(rated(), ratings=True, emotions="love,grumpy", annotator="ann")


def test_a_fine_tuning_outlives_a_killed_server_and_its_model_is_judged_and_used(cli, database, study):
    project = make_project(["Still to be rated"])
    before = frame()
    finetune.start_fine_tuning(database, project)
    with Server():
        wait_until(lambda: jobs.latest_job(database, project, "finetune").done > 5, 180)
        send(project, decision(cards(project)[0], "skip"))
    steps = []
    job = jobs.finish(database, project, "finetune", "cpu", lambda done, _: steps.append(done))
    assert min(steps) > 3
    assert len(job.losses) >= 3
    assert job.losses[-1][0] < job.losses[0][0]
    assert not training_path(database, project).exists()

    record = next(own for own in versions.history(database, project).values() if own.origin == "fine-tuned")
    old, new = np.array(list(record.scores["errors"].values())).T
    adopted = project_named(database, "study").version.model_id == record.version.model_id
    assert adopted == (((new - old) / (new + old + 1e-9)).sum() < 0)
    assert record.rating_count == 68

    cli("models", "use", record.version.number, "--project", "study")
    after = frame()
    assert set(after["model_name"]) == {record.version.name}
    assert (after["model_emotions"].str[0] == after["emotions"].str[0]).mean() > 0.8
    assert (after["model_valence"] - after["valence"]).abs().mean() < 0.5
    assert (after["model_arousal"] - before["model_arousal"]).abs().mean() < 0.7
    assert affectory.open_project("study").evaluate()["n"] == 12


def test_a_fine_tuning_can_be_cancelled(database, study):
    finetune.start_fine_tuning(database, study)
    job = jobs.finish(database, study, "finetune", "cpu", lambda *_: jobs.cancel(database, study, "finetune"))
    assert (job.state, job.done, training_path(database, study).exists()) == ("cancelled", 1, False)
    assert project_named(database, "study").version == study.version


def test_an_export_is_fine_tuned_on_a_bare_host_and_brought_back(cli, database, study):
    cli("export", "--project", "study", "--layout", "training", "-o", "set.zip")
    bare = (
        "import sys; sys.modules.update(streamlit=None, sqlalchemy=None); from affectory.cli.main import main; main()"
    )
    subprocess.run([sys.executable, "-c", bare, "train", "finetune", "--data", "set.zip", "-o", "tuned"], check=True)
    folder = ModelFolder.open("tuned")
    assert (folder.emotions, len(folder.manifest.learnt_texts)) == (("love", "grumpy"), 72)
    assert "8 held-out items" in cli("models", "add", "tuned", "--project", "study").stderr
    assert "has this model already" in cli("models", "add", "tuned", "--project", "study").stderr

    # Where the team's ratings are the bundled model's own values, nothing can beat that.
    texts = pd.read_csv(Path(affectory.__file__).parent / "pages/demo.csv")["text"][:40]
    make_project(
        affectory.label(texts)[["text", "model_valence"]].set_axis(["text", "valence"], axis=1), "other", ratings=True
    )
    assert "did not beat" in cli("models", "add", "tuned", "--project", "other").stderr
    assert json.loads(cli("evaluate", "--project", "other", "--json").stdout)["version"] == 1


def test_too_few_ratings_and_a_folder_that_is_no_export_are_refused(cli):
    make_project(rated()[:20], ratings=True, emotions="love,grumpy", prelabel=False)
    assert "there are 20" in cli.refusal("finetune", "--project", "study")
    assert "not a training set" in cli.refusal("train", "finetune", "--data", ".")
    cli("export", "--project", "study", "--layout", "training", "-o", "set")
    Path("set/labels.txt").write_text("love\n")
    assert "lacks the emotion 'grumpy'" in cli.refusal("train", "finetune", "--data", "set")
