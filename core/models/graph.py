"""The network as an ONNX graph that holds no weights: it points into the safetensors file."""

import copy
import json
import logging
import warnings
from pathlib import Path
from typing import Any

import onnx
import onnxscript.optimizer
import torch
from torch import Tensor, nn
from transformers import AttentionInterface

from .folder import GRAPH, WEIGHTS
from .kea import BiLstm, WordKea
from .network import Network
from .weights import SCALE, int8_layers

FUSED_ATTENTION = "onnxruntime"


class _Int8Layer(nn.Module):
    weight: Tensor
    weight_scale: Tensor
    bias: Tensor | None

    def __init__(self, name: str, state: dict[str, Tensor]) -> None:
        super().__init__()
        for part in ("weight", "weight" + SCALE, "bias"):
            self.register_buffer(part, state.get(f"{name}.{part}"))


class _Int8Linear(_Int8Layer):
    def forward(self, values: Tensor) -> Tensor:
        inputs = (values, self.weight.T, self.weight_scale, None, self.bias)
        return _runtime_operator("DynamicQuantizeMatMul", inputs, (*values.shape[:-1], len(self.weight)))


class _Int8Embedding(_Int8Layer):
    def forward(self, ids: Tensor) -> Tensor:
        return nn.functional.embedding(ids, self.weight).float() * self.weight_scale[ids][..., None]


class _OnnxBiLstm(BiLstm):
    def forward(self, tokens: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        size = self.lstm.hidden_size

        def both_ways(name: str) -> Tensor:
            """Torch orders the gates i, f, c, o, and ONNX i, o, f, c."""
            own = torch.stack([getattr(self.lstm, f"{name}_l0{way}") for way in ("", "_reverse")])
            return torch.cat([own[:, gate * size : (gate + 1) * size] for gate in (0, 3, 1, 2)], dim=1)

        biases = torch.cat([both_ways("bias_ih"), both_ways("bias_hh")], dim=1)
        states, last = torch.onnx.ops.symbolic_multi_out(
            "LSTM",
            (tokens.transpose(0, 1), both_ways("weight_ih"), both_ways("weight_hh"), biases),
            {"direction": "bidirectional", "hidden_size": size},
            dtypes=(torch.float32, torch.float32),
            shapes=((tokens.shape[1], 2, 1, size), (2, 1, size)),
        )
        return states.reshape(1, -1, 2 * size), last.reshape(1, -1)


def _runtime_operator(name: str, inputs: tuple[Tensor | None, ...], shape: tuple[int, ...], **attrs: Any) -> Tensor:
    return torch.onnx.ops.symbolic(f"com.microsoft::{name}", inputs, attrs, dtype=torch.float32, shape=shape, version=1)


def _fused_attention(
    module: nn.Module, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, scaling: float, **_: Any
) -> tuple[Tensor, None]:
    inputs = tuple(part.transpose(1, 2).flatten(2) for part in (query, key, value))
    return _runtime_operator(
        "MultiHeadAttention", inputs, inputs[0].shape, num_heads=query.shape[1], scale=scaling
    ), None


AttentionInterface.register(FUSED_ATTENTION, _fused_attention)


class _OneWindow(Network):
    """One window a call: with no padding there is no mask, and no neighbour to share a quantising scale with."""

    def forward(self, ids: Tensor, knowledge: Tensor) -> tuple[Tensor, Tensor]:  # type: ignore[override]
        hidden = self.encoder(input_ids=ids).last_hidden_state
        outputs = self.heads(hidden, torch.ones_like(ids, dtype=torch.bool), knowledge)
        return self.readings(outputs), outputs.attention


def write_graph(network: Network, state: dict[str, Tensor], folder: Path, lexicon_dimensions: int) -> None:
    """`state` is the quantised weights, which the folder already holds."""
    traced = copy.deepcopy(network).cpu().eval()
    traced.__class__ = _OneWindow
    traced.encoder.set_attn_implementation(FUSED_ATTENTION)
    for name, layer in int8_layers(traced).items():
        traced.set_submodule(name, (_Int8Linear if isinstance(layer, nn.Linear) else _Int8Embedding)(name, state))
    if isinstance(traced.kea, WordKea):
        traced.kea.reader.__class__ = _OnnxBiLstm
    window = network.architecture.window
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            traced,
            (torch.full((1, 5), network.padding_id + 1), torch.zeros(1, lexicon_dimensions, window)),
            input_names=["ids", "knowledge"],
            output_names=["readings", "attention"],
            dynamic_shapes=({1: torch.export.Dim("tokens", min=2, max=window)}, None),
            optimize=False,
            verbose=False,
        )
    assert program is not None

    def should_fold(node: Any) -> bool | None:
        # Folding a weight into a constant would store it a second time.
        return False if any(value is not None and value.name in state for value in node.inputs) else None

    onnxscript.optimizer.inline(program.model)
    onnxscript.optimizer.fold_constants(program.model, should_fold=should_fold, onnx_shape_inference=True)
    onnxscript.optimizer.remove_unused_nodes(program.model)
    model = program.model_proto
    _point_into(model, folder / WEIGHTS)
    _forget_source(model)
    onnx.save(model, folder / GRAPH)


def _point_into(model: onnx.ModelProto, weights: Path) -> None:
    with weights.open("rb") as file:
        header_size = int.from_bytes(file.read(8), "little")
        header = json.loads(file.read(header_size))
    for tensor in model.graph.initializer:
        if tensor.name in header:
            start, end = header[tensor.name]["data_offsets"]
            onnx.external_data_helper.set_external_data(tensor, weights.name, 8 + header_size + start, end - start)
            tensor.ClearField("raw_data")


def _forget_source(model: onnx.ModelProto) -> None:
    """The exporter notes a stack trace, with the trainer's file paths, on every node."""
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer, *graph.value_info):
        part.ClearField("metadata_props")
