"""The one stored copy of a network's weights: int8 with a scale for each row, under torch's names."""

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel

from .folder import WEIGHTS, ModelFolder
from .network import Network

SCALE = "_scale"


def int8_layers(network: Network) -> dict[str, nn.Linear | nn.Embedding]:
    """The encoder's matrices. The heads are small, and keep their precision."""
    layers = network.encoder.named_modules(prefix="encoder")
    return {name: layer for name, layer in layers if isinstance(layer, nn.Linear | nn.Embedding)}


def quantise(network: Network) -> dict[str, Tensor]:
    state = {name: value.detach().cpu().contiguous() for name, value in network.state_dict().items()}
    for name in (f"{layer}.weight" for layer in int8_layers(network)):
        scale = state[name].abs().amax(1).clamp_min(1e-12) / 127
        state[name], state[name + SCALE] = (state[name] / scale[:, None]).round().to(torch.int8), scale
    return state


def load_network(folder: ModelFolder) -> Network:
    """The model as torch runs it, in float32."""
    state = load_file(folder.path / WEIGHTS)
    for name in [name.removesuffix(SCALE) for name in state if name.endswith(SCALE)]:
        state[name] = state[name] * state.pop(name + SCALE)[:, None]
    encoder = AutoModel.from_config(AutoConfig.for_model(**folder.manifest.encoder_config), trust_remote_code=False)
    coordinates = torch.zeros(3, len(folder.emotions))
    network = Network(folder.manifest.architecture, encoder, coordinates, len(folder.lexicon.dimensions))
    network.load_state_dict(state)
    return network.eval()
