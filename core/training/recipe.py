"""A recipe: the TOML file that says how to train a model."""

import tomllib
from pathlib import Path

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt, ValidationError, model_validator

from ...values import AffectoryError, Floats
from ..models.architecture import Architecture, Settings, Triple

RECIPES = Path(__file__).with_name("recipes")


class Diet(Settings):
    """How a stage uses one corpus. A rating becomes `origin + slope * (rating - centre)`, on 0 to 1."""

    repeats: PositiveInt = 1
    weight: PositiveFloat = 1.0
    centre: Triple = (0.0, 0.0, 0.0)
    origin: Triple = (0.0, 0.0, 0.0)
    slope: Triple = (1.0, 1.0, 1.0)

    def to_unit(self, ratings: Floats) -> Floats:
        return np.add(self.origin, (ratings - self.centre) * self.slope)


class LossWeights(Settings):
    emd: float = 1.0
    classifier: float = 10.0
    positive: float = 2.0
    regression: float = 16.0


class Stage(Settings):
    epochs: PositiveInt
    corpora: dict[str, Diet] = Field(min_length=1)
    batch_size: PositiveInt = 32
    encoder_rate: float = Field(default=1e-4, ge=0)
    frozen_layers: int | None = Field(default=None, ge=0)
    """The embeddings and this many of the encoder's lowest layers stay as they are."""
    head_rate: PositiveFloat = 1e-3
    warm_up: float = Field(default=0.06, ge=0, lt=1)
    weight_decay: float = Field(default=0.01, ge=0)
    loss: LossWeights = LossWeights()


class Finish(Settings):
    """What is fitted after training, on dev splits."""

    levels: str | None = None
    emd_share: Triple = (0.0, 0.0, 0.0)


class Recipe(Settings):
    name: str = Field(pattern=r"^[\w.-]+$")
    seed: int = 0
    network: Architecture
    stages: tuple[Stage, ...] = Field(min_length=1)
    finish: Finish = Finish()

    @model_validator(mode="after")
    def _levels_come_from_a_stage(self) -> "Recipe":
        if self.finish.levels and not any(self.finish.levels in stage.corpora for stage in self.stages):
            raise ValueError("finish.levels must name a corpus that a stage uses")
        return self


def load_recipe(name_or_path: str, encoder: str | None = None) -> Recipe:
    shipped = {path.stem: path for path in RECIPES.glob("*.toml")}
    path = shipped.get(name_or_path, Path(name_or_path))
    if not path.is_file():
        raise AffectoryError(f"There is no recipe {name_or_path!r}. Name a TOML file, or one of: {', '.join(shipped)}.")
    try:
        recipe = Recipe.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise AffectoryError(f"{path.name} is not valid TOML: {error}.") from error
    except ValidationError as error:
        first = error.errors()[0]
        raise AffectoryError(
            f"In {path.name}, fix {'.'.join(map(str, first['loc'])) or 'this'}: {first['msg']}."
        ) from error
    network = recipe.network.model_copy(update={"encoder": encoder or recipe.network.encoder})
    return recipe.model_copy(update={"network": network})
