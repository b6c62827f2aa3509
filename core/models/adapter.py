"""An encoder that stays as it was published, with a LoRA adapter in it."""

from torch import nn
from transformers import PreTrainedModel

from ...values import AffectoryError
from .architecture import Adapter
from .network import depth_of


def add_adapter(encoder: PreTrainedModel, adapter: Adapter) -> None:
    from peft import LoraConfig, inject_adapter_in_model

    matrices = [
        name
        for name, layer in encoder.named_modules()
        if isinstance(layer, nn.Linear) and depth_of(name) > adapter.skipped_layers
    ]
    if not matrices:
        raise AffectoryError("The adapter skips all of the encoder's layers. Give it fewer skipped_layers.")
    inject_adapter_in_model(LoraConfig(r=adapter.rank, lora_alpha=adapter.alpha, target_modules=matrices), encoder)
    for name in matrices:
        # Autocast does this where it is needed. peft's own cast would be undone by it at once.
        encoder.get_submodule(name).cast_input_dtype_enabled = False  # type: ignore[assignment]


def merge_adapter(encoder: PreTrainedModel) -> None:
    """It then costs no time, and can no longer be trained."""
    from peft.tuners.lora import LoraLayer

    for name, layer in list(encoder.named_modules()):
        if isinstance(layer, LoraLayer):
            layer.merge()
            encoder.set_submodule(name, layer.get_base_layer())
