"""The large model, on a CPU. Its encoder comes from the Hugging Face hub."""

from helpers import frame, make_project

import affectory
from affectory.core.models.folder import bundled_model, large_model
from affectory.core.runtime import devices
from affectory.core.training.recipe import Recipe, load_recipe
from affectory.workflows import versions
from affectory.workflows.projects import project_named


def test_it_fits_in_12_mib_and_its_recipe_is_the_one_that_made_it():
    folder = large_model()
    assert sum(path.stat().st_size for path in folder.path.iterdir()) < 12 * 2**20
    assert Recipe.model_validate(folder.manifest.training["recipe"]) == load_recipe("large")
    assert folder.emotions == bundled_model().emotions


def test_it_is_offered_with_a_gpu_and_a_project_changes_to_it_with_its_ratings(cli, database, monkeypatch):
    texts = ["Thank you so much for your help!", "I am terrified.", "I feel calm and sleepy.", "The door is blue."]
    project = make_project(affectory.label(texts)[["text"]].assign(valence=[8, 2, 6, 5]), ratings=True)
    assert versions.offered_models(database, project, "cpu") == {}
    with monkeypatch.context() as with_gpu:
        with_gpu.setattr(devices, "_gpu_count", lambda: 1)
        assert versions.offered_models(database, project, "cuda") == {"large": large_model().name}

    cli("prelabel", "--project", "study", "--model", "large", "--device", "cpu")
    assert frame()["valence"].tolist() == [8, 2, 6, 5]
    assert set(frame()["model_name"]) == {large_model().name}
    grateful, afraid, calm, plain = frame().itertuples()
    assert [own.model_emotions[0] for own in (grateful, afraid, plain)] == ["gratitude", "fear", "neutral"]
    assert afraid.model_valence < 3.5 < 4.5 < plain.model_valence < 5.5 < 6.5 < grateful.model_valence
    assert calm.model_arousal < 3.5 < 6.5 < afraid.model_arousal
    assert afraid.model_dominance < 3.5
    assert versions.offered_models(database, project_named(database, "study"), "cpu") == {}
