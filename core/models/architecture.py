"""The parts of a network, as a recipe names them and a model folder stores them. Needs no torch."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

Head = Literal["emd", "classifier", "regression", "emd-regression"]
Triple = tuple[float, float, float]


class Settings(BaseModel):
    """Values read from a file, where a misspelt key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid")


class Adapter(Settings):
    """LoRA (Hu et al. 2022) on the encoder's matrices. The encoder itself is neither trained nor stored."""

    rank: int = Field(default=16, ge=1)
    alpha: int = Field(default=32, ge=1)
    skipped_layers: int = Field(default=0, ge=0)
    """This many of the lowest have none."""


class Architecture(Settings):
    encoder: str
    adapter: Adapter | None = None
    weight_bits: Literal[7, 8] = 8
    """Of the encoder's stored matrices. With 7, a CPU without VNNI can use its fastest multiplication."""
    pooling: Literal["first", "mean", "kea-sentence", "kea-word", "concat", "bilstm"] = "kea-sentence"
    heads: tuple[Head, ...] = Field(default=("emd", "classifier", "regression"), min_length=1)
    head_layers: Literal[1, 2] = 2
    multi_label: bool = True
    dialogues: bool = False
    """Whether each line of a text is a turn. Turns are joined by the encoder's separator token."""
    window: int = Field(default=128, ge=8)

    @model_validator(mode="after")
    def _heads_fit_together(self) -> Architecture:
        if "emd-regression" in self.heads and ("emd" not in self.heads or "regression" in self.heads):
            raise ValueError("the emd-regression head needs the emd head, and takes the place of regression")
        return self
