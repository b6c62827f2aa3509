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

from ..windows import Windows
from .folder import GRAPH, WEIGHTS
from .kea import BiLstm, WordKea
from .network import Network
from .weights import SCALE, int8_layers

FUSED_ATTENTION = "onnxruntime"
CLIPPED_SHARE = 0.02


class _Int8Layer(nn.Module):
    weight: Tensor
    weight_scale: Tensor
    bias: Tensor | None

    def __init__(self, name: str, state: dict[str, Tensor]) -> None:
        super().__init__()
        for part in ("weight", "weight" + SCALE, "bias"):
            self.register_buffer(part, state.get(f"{name}.{part}"))


class _Int8Linear(_Int8Layer):
    """Its input's scale is fixed, so a window's result does not depend on the others in its batch."""

    def __init__(self, name: str, state: dict[str, Tensor], low: float, high: float) -> None:
        super().__init__(name, state)
        self.step = torch.tensor(max(high - low, 1e-9) / 255)
        self.zero = (-low / self.step).round().to(torch.uint8)

    def forward(self, values: Tensor) -> Tensor:
        whole = torch.onnx.ops.symbolic(
            "QuantizeLinear", (values, self.step, self.zero), dtype=torch.uint8, shape=values.shape
        )
        inputs = (whole, self.weight.T, self.step, self.weight_scale, self.zero, None, self.bias)
        return _runtime_operator("MatMulIntegerToFloat", inputs, (*values.shape[:-1], len(self.weight)))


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
            shapes=((tokens.shape[1], 2, tokens.shape[0], size), (2, tokens.shape[0], size)),
        )
        return states.permute(2, 0, 1, 3).flatten(2), last.transpose(0, 1).flatten(1)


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


class _Unpadded(Network):
    """A batch's windows have one length, so there is no mask."""

    def forward(self, ids: Tensor, knowledge: Tensor) -> tuple[Tensor, Tensor]:  # type: ignore[override]
        hidden = self.encoder(input_ids=ids).last_hidden_state
        outputs = self.heads(hidden, torch.ones_like(ids, dtype=torch.bool), knowledge)
        return self.readings(outputs), outputs.attention


@torch.no_grad()
def _input_ranges(network: Network, sample: Windows) -> dict[nn.Module, tuple[float, float]]:
    """For each of the encoder's matrices, the range that holds all the inputs of nearly every window."""
    ends: dict[nn.Module, list[Tensor]] = {
        layer: [] for layer in int8_layers(network).values() if isinstance(layer, nn.Linear)
    }
    hooks = [
        layer.register_forward_pre_hook(
            lambda own, given: ends[own].append(torch.stack(given[0].flatten(1).aminmax(dim=1)))
        )
        for layer in ends
    ]
    for _, ids, _ in sample.by_length(1024):
        network.encoder(input_ids=torch.from_numpy(ids))
    for hook in hooks:
        hook.remove()
    found = {layer: torch.cat(own, dim=1) for layer, own in ends.items() if own}
    return {
        layer: (min(0, float(lows.quantile(CLIPPED_SHARE))), max(0, float(highs.quantile(1 - CLIPPED_SHARE))))
        for layer, (lows, highs) in found.items()
    }


def write_graph(network: Network, state: dict[str, Tensor], folder: Path, sample: Windows) -> None:
    """`state` is the quantised weights, which the folder already holds. `sample` sets the inputs' scales."""
    traced = copy.deepcopy(network).cpu().eval()
    ranges = _input_ranges(traced, sample)
    traced.__class__ = _Unpadded
    traced.encoder.set_attn_implementation(FUSED_ATTENTION)
    for name, layer in int8_layers(traced).items():
        int8 = _Int8Linear(name, state, *ranges[layer]) if layer in ranges else _Int8Embedding(name, state)
        traced.set_submodule(name, int8)
    if isinstance(traced.kea, WordKea):
        traced.kea.reader.__class__ = _OnnxBiLstm
    window, windows = network.architecture.window, torch.export.Dim("windows")
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            traced,
            (torch.full((3, 5), network.padding_id + 1), torch.zeros(3, sample.points.shape[1], window)),
            input_names=["ids", "knowledge"],
            output_names=["readings", "attention"],
            dynamic_shapes=({0: windows, 1: torch.export.Dim("tokens", min=2, max=window)}, {0: windows}),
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
