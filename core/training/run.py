"""A recipe, run from its corpora to a finished model folder."""

import hashlib
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import torch
import transformers
from tokenizers import Tokenizer
from transformers import AutoModel, AutoTokenizer, PreTrainedModel

from ...values import AffectoryError, Progress
from ..lexicon.lexicon import built_in_lexicon
from ..models.folder import MANIFEST, Calibration, Manifest, ModelFolder
from ..models.network import Network
from ..runtime.devices import choose_device
from ..windows import Windower
from .corpora import Corpus, load_corpus
from .examples import label_coordinates, make_examples
from .finish import write_model
from .recipe import Recipe
from .trainer import Trainer


def run_recipe(recipe: Recipe, output: Path, data: Path | None, device: str, progress: Progress) -> ModelFolder:
    if (output / MANIFEST).exists():
        raise AffectoryError(f"{output} already holds a finished model. Name another folder with -o.")
    diets = {name: diet for stage in recipe.stages for name, diet in stage.corpora.items()}
    corpora = {name: load_corpus(name, "train", data) for name in diets}
    labelled = next((name for name, corpus in corpora.items() if corpus.emotions), None)
    emotions = corpora[labelled].emotions if labelled else ()
    _check_heads(recipe, list(corpora.values()))
    emotions_dev = load_corpus(labelled, "dev", data) if labelled and recipe.network.multi_label else None
    levels_dev = None
    if levels := recipe.finish.levels:
        rated = load_corpus(levels, "dev", data)
        levels_dev = replace(rated, vad=diets[levels].to_unit(rated.vad))

    torch.manual_seed(recipe.seed)
    lexicon = built_in_lexicon()
    encoder, tokenizer = _load_encoder(recipe.network.encoder)
    network = Network(recipe.network, encoder, torch.from_numpy(label_coordinates(emotions, lexicon)))
    windower = Windower(tokenizer, lexicon, recipe.network.window)
    stages = [(stage, make_examples(stage.corpora, corpora, emotions, windower)) for stage in recipe.stages]

    checksums = {name: corpus.checksum() for name, corpus in corpora.items()}
    # Only the same training on the same data may go on from a checkpoint.
    run = hashlib.sha256((recipe.model_dump_json(exclude={"finish"}) + str(checksums)).encode()).hexdigest()
    output.mkdir(parents=True, exist_ok=True)
    checkpoint = output / f"checkpoint-{run[:12]}.safetensors"
    Trainer(network, torch.device(choose_device(device)), recipe.seed, checkpoint).train(stages, progress)

    manifest = Manifest(
        name=recipe.name,
        architecture=recipe.network,
        calibration=Calibration(emd_share=recipe.finish.emd_share),
        thresholds=dict.fromkeys(emotions, 0.5),
        encoder_config=encoder.config.to_diff_dict(),
        training={
            "recipe": recipe.model_dump(mode="json"),
            "corpora_sha256": checksums,
            "versions": {package: version(package) for package in ("affectory", "torch", "transformers")},
        },
    )
    folder = write_model(
        output, network, tokenizer, lexicon, manifest, emotions_dev=emotions_dev, levels_dev=levels_dev
    )
    checkpoint.unlink()
    return folder


def _check_heads(recipe: Recipe, corpora: list[Corpus]) -> None:
    """A head that no corpus teaches would give noise for pre-labels."""
    for head in recipe.network.heads:
        needs_emotions = head != "regression"
        if not any(bool(corpus.emotions) == needs_emotions for corpus in corpora):
            lacking = "emotion labels" if needs_emotions else "VAD ratings"
            raise AffectoryError(f"The {head} head needs a corpus with {lacking}. Add one, or remove the head.")


def _load_encoder(name: str) -> tuple[PreTrainedModel, Tokenizer]:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        encoder = AutoModel.from_pretrained(name, dtype=torch.float32, trust_remote_code=False)
        return encoder, AutoTokenizer.from_pretrained(name, trust_remote_code=False).backend_tokenizer
    except (OSError, ValueError) as error:
        raise AffectoryError(
            f"Cannot load the encoder {name!r}. Name a folder or a Hugging Face model, and check the connection."
        ) from error
