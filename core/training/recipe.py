"""A recipe: the TOML file that says how to train a model."""

import hashlib
import re
import tomllib
from itertools import zip_longest
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, ValidationError, model_validator

from ...values import AffectoryError, Floats
from ..lexicon.shelf import BUILT_IN_NAME
from ..models.architecture import Architecture, Settings, Triple

RECIPES = Path(__file__).with_name("recipes")
UNSET = "unset"
"""TOML has no null. This takes back a setting of the recipe that is extended."""


class Diet(Settings):
    """How a stage uses one corpus. A rating becomes `origin + slope * (rating - centre)`, on 0 to 1."""

    repeats: PositiveInt = 1
    weight: PositiveFloat = 1.0
    rare: float = Field(default=0.0, ge=0, le=1)
    """Texts of an emotion that has less than this share of the corpus are repeated more."""
    centre: Triple = (0.0, 0.0, 0.0)
    origin: Triple = (0.0, 0.0, 0.0)
    slope: Triple = (1.0, 1.0, 1.0)

    def to_unit(self, ratings: Floats) -> Floats:
        return np.add(self.origin, (ratings - self.centre) * self.slope)


class LossWeights(Settings):
    emd: float = 1.0
    cross_entropy: float = 0.0
    """On the EMD head's distributions."""
    mlm: float = 0.0
    classifier: float = 10.0
    positive: float = 2.0
    temperature: PositiveFloat = 1.0
    """Softens a teacher's probabilities and the classifier's alike, where a text has several labels."""
    likeness: float = 0.0
    """Of the difference between the embeddings' cosines and a teacher's."""
    regression: float | Triple = 16.0
    absolute: float | Triple = 0.0
    """Of the regression head's squared and absolute error, for all dimensions or for each."""


class Stage(Settings):
    epochs: PositiveInt
    fewest_steps: int = Field(default=0, ge=0)
    """A small corpus gets as many more epochs as this takes."""
    corpora: dict[str, Diet] = Field(min_length=1)
    batch_size: PositiveInt = 32
    encoder_rate: float = Field(default=1e-4, ge=0)
    frozen_layers: int | None = Field(default=None, ge=0)
    """The embeddings and this many of the encoder's lowest layers stay as they are."""
    only_regression: bool = False
    """Whether all but the regression head stays as it is."""
    head_rate: PositiveFloat = 1e-3
    warm_up: float = Field(default=0.06, ge=0, lt=1)
    weight_decay: float = Field(default=0.01, ge=0)
    loss: LossWeights = LossWeights()


class Finish(Settings):
    """What is fitted after training, on dev splits."""

    levels: str | None = None
    emd_share: Triple = (0.0, 0.0, 0.0)
    thresholds: Literal["each", "shared"] | Annotated[float, Field(gt=0, lt=1)] = "each"


class Stopping(Settings):
    """Keep the epoch that does best on the last stage's dev split, and stop once `patience` more have not."""

    by: Literal["loss", "measure"] = "loss"
    patience: PositiveInt = 2


class Teacher(Settings):
    """A model whose labels of the corpora's texts, and of variants of them, are the corpus `lessons`."""

    model: str
    variants: dict[str, NonNegativeInt] = Field(min_length=1)
    """For each corpus, how many are drawn from each text."""
    varied_by: str = "FacebookAI/roberta-large"
    """A masked language model."""
    raters_share: float = Field(default=0.0, ge=0, lt=1)
    """Of a text's target, where its corpus has labels of the teacher's emotions."""


class Narrowing(Settings):
    """What is kept of the encoder."""

    layers: tuple[NonNegativeInt, ...] | None = Field(default=None, min_length=1)
    feed_forward: PositiveInt | None = None


class Recipe(Settings):
    name: str = Field(pattern=r"^[\w.-]+$")
    seed: int = Field(default=0, ge=0)
    after: Recipe | None = None
    """Trained first. This one goes on from its weights."""
    teacher: Teacher | None = None
    unseen: tuple[str, ...] = ()
    """Corpora whose dev and test texts are taken out of everything that is trained on."""
    pretrained: bool = True
    narrowing: Narrowing | None = None
    dropout: float | None = Field(default=None, ge=0, lt=1)
    lexicon: str = BUILT_IN_NAME
    shuffle_lexicon: bool = False
    share: float = Field(default=1.0, gt=0, le=1)
    """Of each training split, drawn at random by the seed."""
    places: dict[str, Triple] = Field(default_factory=dict)
    """Where emotions lie in VAD space, in place of the lexicon's word for it."""
    network: Architecture
    stages: tuple[Stage, ...] = Field(min_length=1)
    stopping: Stopping | None = None
    finish: Finish = Finish()

    @model_validator(mode="after")
    def _levels_come_from_a_stage(self) -> Recipe:
        if self.finish.levels and not any(self.finish.levels in stage.corpora for stage in self.stages):
            raise ValueError("finish.levels must name a corpus that a stage uses")
        return self

    @property
    def key(self) -> str:
        """Tells runs apart. It does not change when a later release adds a setting."""
        return hashlib.sha256(self.model_dump_json(exclude_defaults=True).encode()).hexdigest()[:8]


class Variation(Settings):
    """What a command, or a row of a table, changes in a recipe."""

    small: bool = False
    encoder: str | None = None
    corpus: str | None = None
    lexicon: str | None = None
    seed: int | None = None
    share: float | None = None
    epochs: int | None = None
    changes: dict[str, Any] = Field(default_factory=dict)
    """Any other settings, as a recipe that extends this one would give them."""


def shipped_recipes() -> dict[str, Path]:
    return {path.stem: path for path in sorted(RECIPES.glob("*.toml"))}


def _merged(base: Any, changes: Any) -> Any:
    """Tables merge key by key, and lists of tables place by place."""
    if isinstance(base, dict) and isinstance(changes, dict):
        merged = base | {key: _merged(base.get(key), value) for key, value in changes.items()}
        return {key: value for key, value in merged.items() if changes.get(key) != UNSET}
    if isinstance(base, list) and isinstance(changes, list) and all(isinstance(own, dict) for own in changes):
        return [_merged(old, new or {}) for old, new in zip_longest(base, changes)]
    return changes


def _read(name_or_path: str, within: tuple[Path, ...]) -> tuple[Path, dict[str, Any]]:
    """With what it extends. A path in a recipe is taken from that recipe's folder."""
    path = shipped_recipes().get(name_or_path, (within[-1].parent if within else Path()) / name_or_path).resolve()
    if not path.is_file():
        raise AffectoryError(
            f"There is no recipe {name_or_path!r}. Name a TOML file, or one of: {', '.join(shipped_recipes())}."
        )
    if path in within:
        raise AffectoryError(f"{path.name} builds on itself. Change its `extends` or `after`.")
    try:
        own = {"name": re.sub(r"[^\w.-]", "-", path.stem), **tomllib.loads(path.read_text(encoding="utf-8-sig"))}
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise AffectoryError(f"{path.name} is not valid TOML: {error}.") from error
    return path, _merged(_read(str(own.pop("extends")), (*within, path))[1], own) if "extends" in own else own


def _varied(name_or_path: str, variation: Variation, within: tuple[Path, ...] = ()) -> dict[str, Any]:
    path, own = _read(name_or_path, within)
    small, corpus = own.pop("small", {}), own.pop("corpus", None)
    own = _merged(_merged(own, small if variation.small else {}), variation.changes)
    own |= variation.model_dump(include={"lexicon", "seed", "share"}, exclude_none=True)
    own = _merged(own, {"network": {"encoder": variation.encoder}} if variation.encoder else {})
    if "after" in own:
        first = variation.model_copy(update={"share": None, "epochs": None, "changes": {}, "seed": own.get("seed")})
        own["after"] = _varied(str(own["after"]), first, (*within, path))
    elif variation.corpus and not corpus:
        raise AffectoryError(f"{path.name} names its corpora stage by stage, so it takes no --corpus.")
    if isinstance(stages := own.get("stages"), list) and stages:
        default: dict[str, Any] = {"corpora": {variation.corpus or corpus: {}}} if corpus else {}
        own["stages"] = [default | stage if isinstance(stage, dict) else stage for stage in stages]
        own["stages"][-1] = _merged(own["stages"][-1], variation.model_dump(include={"epochs"}, exclude_none=True))
    return own


def load_recipe(name_or_path: str, variation: Variation | None = None) -> Recipe:
    try:
        return Recipe.model_validate(_varied(name_or_path, variation or Variation()))
    except ValidationError as error:
        first = error.errors()[0]
        raise AffectoryError(
            f"In {Path(name_or_path).name}, fix {'.'.join(map(str, first['loc'])) or 'this'}: {first['msg']}."
        ) from error
