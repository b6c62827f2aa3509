"""The parts of a network, as a recipe names them and a model folder stores them. Needs no torch."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Head = Literal["emd", "classifier", "regression"]
Triple = tuple[float, float, float]


class Settings(BaseModel):
    """Values read from a file, where a misspelt key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid")


class Architecture(Settings):
    encoder: str
    pooling: Literal["first", "mean", "kea-sentence"] = "kea-sentence"
    heads: tuple[Head, ...] = Field(default=("emd", "classifier", "regression"), min_length=1)
    multi_label: bool = True
    window: int = Field(default=128, ge=8)
