"""A recipe, run from its corpora to a finished model folder."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock

from ...values import AffectoryError, Floats, Progress
from ..lexicon.placing import label_coordinates
from ..lexicon.shelf import open_lexicon
from ..models.folder import MANIFEST, Calibration, Manifest, ModelFolder
from ..models.network import Batch
from ..runtime.devices import choose_device
from ..runtime.naming import named_emotions
from ..statistics import f1_of_each
from ..windows import Windower
from .corpora import Corpus, Split, source_named
from .encoders import starting_network
from .examples import Examples, make_examples
from .finish import package_versions, refuse_finished, write_model
from .lessons import LESSONS, lessons_of
from .narrowing import narrow
from .recipe import Recipe
from .stopping import EarlyStopping
from .trainer import Trainer

Corpora = Callable[[str, Split], Corpus]


def trained_once(recipe: Recipe, runs: Path, load: Corpora, device: str, progress: Progress) -> ModelFolder:
    """The recipe's model among `runs`, trained now if it is not there."""
    output = runs / f"{recipe.name}-{recipe.key}"
    runs.mkdir(parents=True, exist_ok=True)
    with FileLock(runs / f".{output.name}.lock"):
        return (
            ModelFolder.open(output)
            if (output / MANIFEST).exists()
            else run_recipe(recipe, output, load, device, progress)
        )


def run_recipe(
    recipe: Recipe, output: Path, load: Corpora, device: str, progress: Progress, learnt_texts: tuple[str, ...] = ()
) -> ModelFolder:
    refuse_finished(output)
    lexicon, last = open_lexicon(recipe.lexicon), recipe.stages[-1]
    diets = {name: diet for stage in recipe.stages for name, diet in stage.corpora.items()}
    device = choose_device(device)
    corpora = _training_corpora(recipe, list(diets), load, output.parent, device, progress)
    labelled = _labelled(recipe, corpora)
    dev = {name: load(name, "dev") for name in last.corpora} if recipe.stopping else {}
    levels_dev = None
    if levels := recipe.finish.levels:
        rated = load(levels, "dev")
        levels_dev = replace(rated, vad=diets[levels].to_unit(rated.vad))

    earlier = trained_once(recipe.after, output.parent, load, device, progress) if recipe.after else None
    emotions, architecture = (earlier.emotions if earlier else ()), recipe.network
    if kind := (corpora[labelled] if labelled else earlier and earlier.manifest.architecture):
        architecture = architecture.model_copy(update={"multi_label": kind.multi_label, "dialogues": kind.dialogues})
    if labelled:
        emotions = corpora[labelled].emotions
    fixed = recipe.finish.thresholds if isinstance(recipe.finish.thresholds, float) else None
    thresholds = dict.fromkeys(emotions, fixed or 0.5)
    if earlier and not labelled and not fixed:
        thresholds = earlier.manifest.thresholds
    emotions_dev = None
    if labelled and architecture.multi_label and not fixed:
        emotions_dev = _emotions_dev(recipe, labelled, emotions, load)

    torch.manual_seed(recipe.seed)
    lexicon = lexicon.shuffled(recipe.seed) if recipe.shuffle_lexicon else lexicon
    start = starting_network(recipe, architecture, _coordinates(recipe, emotions), lexicon, earlier)
    windower = Windower(start.tokenizer, lexicon, architecture)
    stages = [(stage, make_examples(stage.corpora, corpora, emotions, windower)) for stage in recipe.stages]
    if recipe.narrowing:
        sample = stages[0][1].windows.sample()
        narrow(start.network.encoder, recipe.narrowing, Batch.of(sample, start.network.padding_id, torch.device("cpu")))

    checksums = {name: corpus.checksum() for name, corpus in corpora.items()}
    checksums["lexicon"] = hashlib.sha256(lexicon.points.tobytes()).hexdigest()
    # Only the same training on the same data may go on from a checkpoint.
    run = hashlib.sha256((recipe.model_dump_json(exclude={"finish"}) + str(checksums)).encode()).hexdigest()[:12]
    output.mkdir(parents=True, exist_ok=True)
    checkpoint = output / f"checkpoint-{run}.safetensors"
    trainer = Trainer(start.network, torch.device(device), recipe.seed, checkpoint, start.masked)
    stopping = None
    if recipe.stopping:
        held_out = make_examples(last.corpora, dev, emotions, windower)
        by_measure = recipe.stopping.by == "measure" and labelled
        loss = (
            partial(_shortfall, trainer, held_out, fixed or 0.5)
            if by_measure
            else partial(trainer.loss, held_out, last.loss)
        )
        stopping = EarlyStopping(
            output / f"checkpoint-{run}-best.safetensors", start.network, loss, recipe.stopping.patience
        )
    trainer.train(stages, progress, stopping)

    manifest = Manifest(
        name=recipe.name,
        architecture=start.network.architecture,
        calibration=Calibration(emd_share=recipe.finish.emd_share),
        thresholds=thresholds,
        learnt_texts=learnt_texts,
        encoder_config=start.network.encoder.config.to_diff_dict(),
        encoder_revision=start.revision,
        training={
            "recipe": recipe.model_dump(mode="json"),
            "masked_language_loss": bool(start.masked),
            "losses": stopping.keep_best() if stopping else [],
            "corpora_sha256": checksums,
            "versions": package_versions(),
            "device": "CPU" if device == "cpu" else torch.cuda.get_device_name(device),
        },
    )
    return write_model(
        output,
        start.network,
        start.tokenizer,
        lexicon,
        manifest,
        stages[-1][1].windows,
        device,
        emotions_dev=emotions_dev,
        shared_threshold=recipe.finish.thresholds == "shared",
        levels_dev=levels_dev,
    )


def _training_corpora(
    recipe: Recipe, names: list[str], load: Corpora, kept_in: Path, device: str, progress: Progress
) -> dict[str, Corpus]:
    def plain(text: str) -> str:
        return "".join(text.casefold().split())

    held_out = [load(name, split) for name in recipe.unseen for split in source_named(name).splits if split != "train"]
    forbidden = {plain(text) for corpus in held_out for text in corpus.texts}

    def allowed(corpus: Corpus) -> Corpus:
        return corpus.take(np.flatnonzero([plain(text) not in forbidden for text in corpus.texts]))

    def read(name: str) -> Corpus:
        if name != LESSONS or not recipe.teacher:
            return allowed(load(name, "train"))
        originals = {own: allowed(load(own, "train")) for own in recipe.teacher.variants}
        return allowed(lessons_of(recipe.teacher, originals, kept_in, device, progress))

    return {name: _drawn(read(name), recipe) for name in names}


def _drawn(corpus: Corpus, recipe: Recipe) -> Corpus:
    """With one seed, a smaller share is part of every larger one."""
    rows = np.random.default_rng(recipe.seed).permutation(len(corpus.texts))
    return corpus.take(np.sort(rows[: max(1, round(len(rows) * recipe.share))]))


def _labelled(recipe: Recipe, corpora: Mapping[str, Corpus]) -> str | None:
    """The corpus that gives the model its emotions. A head that nothing teaches would give noise for pre-labels."""
    if len({corpus.emotions for corpus in corpora.values()} - {()}) > 1:
        raise AffectoryError("The recipe's corpora have different emotions, and a model has one set. Leave one out.")
    for head in recipe.network.heads:
        needs_emotions = "regression" not in head
        inherited = recipe.after and head in recipe.after.network.heads
        taught = (bool(own.emotions) if needs_emotions else not np.isnan(own.vad).all() for own in corpora.values())
        if not inherited and not any(taught):
            lacking = "emotion labels" if needs_emotions else "VAD ratings"
            raise AffectoryError(f"The {head} head needs a corpus with {lacking}. Add one, or remove the head.")
    labelled = next((name for name, corpus in corpora.items() if corpus.emotions), None)
    if labelled and recipe.network.heads == ("regression",):
        raise AffectoryError(f"No head learns the emotions of {labelled}. Add emd or classifier, or leave it out.")
    return labelled


def _emotions_dev(recipe: Recipe, labelled: str, emotions: tuple[str, ...], load: Corpora) -> Corpus:
    """Lessons have no dev split, so a corpus that they were made from stands in."""
    if labelled != LESSONS or not recipe.teacher:
        return load(labelled, "dev")
    for name in recipe.teacher.variants:
        if "dev" in source_named(name).splits and (dev := load(name, "dev")).emotions == emotions:
            return dev
    raise AffectoryError("No corpus has the teacher's emotions and a dev split. Give finish.thresholds a number.")


def _coordinates(recipe: Recipe, emotions: tuple[str, ...]) -> Floats:
    coordinates = label_coordinates(emotions)
    for name, point in recipe.places.items():
        if name not in emotions:
            raise AffectoryError(f"The recipe places {name!r}, which its corpus lacks. Use: {', '.join(emotions)}.")
        coordinates[:, emotions.index(name)] = point
    return coordinates


def _shortfall(trainer: Trainer, held_out: Examples, threshold: float) -> float:
    """Suresh & Ong stop by macro F1, or by top-1 accuracy where a text has one label."""
    multi_label, gold = trainer.network.architecture.multi_label, held_out.votes > 0
    named = named_emotions(trainer.probabilities(held_out), np.array(threshold), multi_label=multi_label)
    return 1 - float(f1_of_each(gold, named).mean() if multi_label else (gold & named).any(1).mean())
