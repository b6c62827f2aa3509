"""The network that a recipe starts from: a Hugging Face encoder with new heads, or one of Affectory's models."""

from dataclasses import dataclass
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer
from torch import nn
from transformers import AutoConfig, AutoModel, AutoModelForMaskedLM, AutoTokenizer, PreTrainedModel

from ...values import AffectoryError, Floats
from ..lexicon.lexicon import Lexicon
from ..models.adapter import add_adapter
from ..models.architecture import Architecture
from ..models.folder import MANIFEST, NAMED_MODELS, TOKENIZER, WEIGHTS, ModelFolder
from ..models.network import Network
from ..models.pretrained import loading_encoder
from ..models.weights import load_network
from .masking import MaskedWords
from .recipe import Recipe


@dataclass(frozen=True)
class Start:
    network: Network
    tokenizer: Tokenizer
    masked: MaskedWords | None
    revision: str | None


def _from_hub(recipe: Recipe) -> tuple[PreTrainedModel, Tokenizer, MaskedWords | None]:
    name = recipe.network.encoder
    with loading_encoder(name):
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        if not recipe.pretrained:
            encoder = AutoModel.from_config(
                AutoConfig.from_pretrained(name, trust_remote_code=False), dtype=torch.float32, trust_remote_code=False
            )
            return encoder, tokenizer.backend_tokenizer, None
        if any(stage.loss.mlm for stage in recipe.stages):
            whole, loading = AutoModelForMaskedLM.from_pretrained(
                name, dtype=torch.float32, output_loading_info=True, trust_remote_code=False
            )
            # An encoder that was saved without its masked-language head gets a random one, which would only do harm.
            masked = None if loading["missing_keys"] else MaskedWords(whole, tokenizer)
            return whole.base_model, tokenizer.backend_tokenizer, masked
        return (
            AutoModel.from_pretrained(name, dtype=torch.float32, trust_remote_code=False),
            tokenizer.backend_tokenizer,
            None,
        )


def _source_of(name: str) -> tuple[str, str | None]:
    """Where the encoder under an adapter is found again: a folder, or a commit on the hub."""
    if Path(name).is_dir():
        return str(Path(name).resolve()), None
    with loading_encoder(name):
        return name, Path(hf_hub_download(name, WEIGHTS)).parent.name


def starting_network(
    recipe: Recipe, architecture: Architecture, coordinates: Floats, lexicon: Lexicon, earlier: ModelFolder | None
) -> Start:
    """`earlier` is the model of the recipe's `after`, whose heads go on too."""
    name = recipe.network.encoder
    base = earlier or (ModelFolder.open(name) if name in NAMED_MODELS or (Path(name) / MANIFEST).exists() else None)
    trained = base and load_network(base)
    revision = None
    if base and trained:
        if (kind := base.manifest.architecture).adapter:
            architecture = architecture.model_copy(update={"encoder": kind.encoder, "adapter": kind.adapter})
            revision = base.manifest.encoder_revision
        elif architecture.adapter:
            raise AffectoryError(f"An adapter needs a published encoder, which {base.name} is not. Leave one out.")
        encoder, tokenizer, masked = trained.encoder, Tokenizer.from_file(str(base.path / TOKENIZER)), None
    else:
        encoder, tokenizer, masked = _from_hub(recipe)
        if architecture.adapter:
            add_adapter(encoder, architecture.adapter)
            source, revision = _source_of(name)
            architecture = architecture.model_copy(update={"encoder": source})
    if architecture.adapter and (recipe.narrowing or not recipe.pretrained):
        raise AffectoryError("An adapter needs the encoder as it was published: pre-trained, and with no narrowing.")
    if architecture.window > (longest := encoder.config.max_position_embeddings):
        raise AffectoryError(f"{name} reads {longest} tokens at most. Give the recipe a smaller window.")
    network = Network(architecture, encoder, torch.from_numpy(coordinates), len(lexicon.dimensions))
    if trained:
        own = network.state_dict()
        kept = {
            key: value
            for key, value in trained.state_dict().items()
            if key in own and own[key].shape == value.shape and (earlier or key.startswith("kea."))
        }
        network.load_state_dict(kept, strict=False)
    for layer in encoder.modules():
        if isinstance(layer, nn.Dropout) and recipe.dropout is not None:
            layer.p = recipe.dropout
    return Start(network, tokenizer, masked, revision)
