"""A faster encoder, cut out of a BERT-like one: fewer layers, and fewer units in each feed-forward block."""

from typing import Any

import torch
from torch import nn
from transformers.pytorch_utils import prune_linear_layer

from ...values import AffectoryError
from ..models.network import Batch
from .recipe import Narrowing


@torch.no_grad()
def narrow(encoder: Any, narrowing: Narrowing, sample: Batch) -> None:
    """The units that stay are those whose output varies most on the sample. The others' mean joins the bias."""
    try:
        layers = [encoder.encoder.layer[place] for place in narrowing.layers or range(encoder.config.num_hidden_layers)]
        blocks = [(layer.intermediate, layer.output) for layer in layers]
    except (AttributeError, IndexError) as error:
        raise AffectoryError("Narrowing takes a BERT-like encoder, and layers that it has, counted from 0.") from error
    if (width := narrowing.feed_forward) and width < encoder.config.intermediate_size:
        spreads = {}

        def note(block: nn.Module, _: object, units: torch.Tensor) -> None:
            spreads[block] = torch.std_mean(units[sample.mask], 0)

        hooks = [inner.register_forward_hook(note) for inner, _ in blocks]
        encoder.eval()(input_ids=sample.ids, attention_mask=sample.mask)
        for hook, (inner, outer) in zip(hooks, blocks, strict=True):
            hook.remove()
            spread, mean = spreads[inner]
            kept = (spread * outer.dense.weight.norm(dim=0)).topk(width).indices.sort().values
            outer.dense.bias += outer.dense.weight @ mean.index_fill(0, kept, 0)
            inner.dense, outer.dense = prune_linear_layer(inner.dense, kept), prune_linear_layer(outer.dense, kept, 1)
        encoder.config.intermediate_size = width
    encoder.encoder.layer, encoder.config.num_hidden_layers = nn.ModuleList(layers), len(layers)
