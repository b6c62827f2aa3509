"""The one stored copy of a network's weights: int8 with a scale for each row, under torch's names."""

from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, PreTrainedModel

from .adapter import add_adapter
from .folder import WEIGHTS, Manifest, ModelFolder
from .network import Network
from .pretrained import loading_encoder

SCALE = "_scale"


def int8_layers(network: Network) -> dict[str, nn.Linear | nn.Embedding]:
    """The encoder's matrices. The heads are small, and keep their precision."""
    layers = network.encoder.named_modules(prefix="encoder")
    return {name: layer for name, layer in layers if isinstance(layer, nn.Linear | nn.Embedding) and network.owns(name)}


def quantise(network: Network) -> dict[str, Tensor]:
    state = {name: value.detach().cpu().contiguous() for name, value in network.own_state().items()}
    for path, layer in int8_layers(network).items():
        name, bits = f"{path}.weight", network.architecture.weight_bits if isinstance(layer, nn.Linear) else 8
        scale = state[name].abs().amax(1).clamp_min(1e-12) / (2 ** (bits - 1) - 1)
        state[name], state[name + SCALE] = (state[name] / scale[:, None]).round().to(torch.int8), scale
    return state


def _encoder_of(manifest: Manifest) -> PreTrainedModel:
    """One that has an adapter is downloaded the first time, as it was when the adapter was trained."""
    config, architecture = AutoConfig.for_model(**manifest.encoder_config), manifest.architecture
    if not architecture.adapter:
        return AutoModel.from_config(config, trust_remote_code=False)
    with loading_encoder(architecture.encoder):
        source = Path(architecture.encoder)
        if manifest.encoder_revision:
            source = Path(hf_hub_download(architecture.encoder, WEIGHTS, revision=manifest.encoder_revision)).parent
        encoder = AutoModel.from_pretrained(
            source,
            config=config,
            dtype=torch.float32,
            use_safetensors=True,
            local_files_only=True,
            trust_remote_code=False,
        )
    add_adapter(encoder, architecture.adapter)
    return encoder


def load_network(folder: ModelFolder) -> Network:
    """The model as torch runs it, in float32."""
    state = load_file(folder.path / WEIGHTS)
    for name in [name.removesuffix(SCALE) for name in state if name.endswith(SCALE)]:
        state[name] = state[name] * state.pop(name + SCALE)[:, None]
    coordinates, manifest = torch.zeros(3, len(folder.emotions)), folder.manifest
    network = Network(manifest.architecture, _encoder_of(manifest), coordinates, len(folder.lexicon.dimensions))
    network.load_own_state(state)
    return network.eval()
