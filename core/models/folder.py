"""A model folder: safetensors, ONNX and JSON files, none of which can run code. Needs no torch."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError
from safetensors import safe_open
from tokenizers import Tokenizer

from ...values import AffectoryError, Floats
from ..lexicon.lexicon import Lexicon
from ..windows import Windower
from .adaptation import Adaptation
from .architecture import Architecture, Settings, Triple

BUNDLED = Path(__file__).parents[1] / "bundled"
NAMED_MODELS = {"bundled": BUNDLED, "large": BUNDLED.with_name("large")}
MANIFEST = "model.json"
WEIGHTS = "model.safetensors"
GRAPH = "model.onnx"
TOKENIZER = "tokenizer.json"
LEXICON = "lexicon.json"
WORDS = "words.safetensors"
FILES = (MANIFEST, WEIGHTS, GRAPH, TOKENIZER, LEXICON, WORDS)


class Calibration(Settings):
    """V, A and D are `offset + slope * mix`, where `emd_share` of the mix is the EMD head's value."""

    emd_share: Triple = (0.0, 0.0, 0.0)
    slope: Triple = (1.0, 1.0, 1.0)
    offset: Triple = (0.0, 0.0, 0.0)


class Manifest(Settings):
    format: Literal[1, 2] = 2
    name: str
    architecture: Architecture
    calibration: Calibration = Calibration()
    thresholds: dict[str, float]
    """The emotions, in the order of the model's outputs, each with the probability from which it is named."""
    adaptation: Adaptation = Adaptation()
    margins: tuple[float | None, float | None, float | None] = (None, None, None)
    """Half of each dimension's 80% interval, on the unit range."""
    learnt_texts: tuple[str, ...] = ()
    """Hashes of the users' texts that it has learnt from, so that it is never scored on them."""
    encoder_config: dict[str, Any]
    encoder_revision: str | None = None
    """The hub's commit of the encoder under an adapter."""
    training: dict[str, Any]


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    manifest: Manifest

    @classmethod
    def open(cls, model: str | Path | None = None) -> ModelFolder:
        name = "bundled" if model is None else model
        path = NAMED_MODELS[name] if isinstance(name, str) and name in NAMED_MODELS else Path(name)
        try:
            manifest = (path / MANIFEST).is_file() and Manifest.model_validate_json((path / MANIFEST).read_bytes())
        except ValidationError as error:
            raise AffectoryError(
                f"{path / MANIFEST} is damaged, or from a newer Affectory. Copy the model again, or upgrade."
            ) from error
        folder = cls(path, manifest) if manifest else None
        missing = [own for own in (folder.files if folder else FILES) if not (path / own).is_file()]
        if missing or not folder:
            raise AffectoryError(
                f"{path} is not a model folder: it has no {missing[0]}. Name a folder made by `affectory train`."
            )
        return folder

    @property
    def files(self) -> list[str]:
        """A model with an adapter runs in torch, and has no graph."""
        return [name for name in FILES if name != GRAPH or not self.manifest.architecture.adapter]

    @cached_property
    def digest(self) -> str:
        """The hash of the weights and of the constants that turn their outputs into pre-labels."""
        with (self.path / WEIGHTS).open("rb") as weights:
            digest = hashlib.file_digest(weights, "sha256")
        digest.update((self.path / MANIFEST).read_bytes())
        return digest.hexdigest()

    @property
    def name(self) -> str:
        return f"{self.manifest.name}-{self.digest[:8]}"

    @property
    def emotions(self) -> tuple[str, ...]:
        return tuple(self.manifest.thresholds)

    @property
    def adapted_emotions(self) -> tuple[str, ...]:
        """Those that it names unless it is asked for others."""
        corrections = self.manifest.adaptation.emotions
        return tuple(corrections.scores) if corrections else self.emotions

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon.load(self.path / LEXICON)

    @cached_property
    def coordinates(self) -> Floats | None:
        """(3, emotions): where the EMD head has them, if there is one."""
        if "emd" not in self.manifest.architecture.heads:
            return None
        with safe_open(self.path / WEIGHTS, "np") as weights:
            return weights.get_tensor("emd.coordinates")

    def untrained(self, emotions: Sequence[str], adaptation: Adaptation) -> list[str]:
        """Those that neither its training nor the adaptation has met."""
        known = {*self.emotions, *(adaptation.emotions.scores if adaptation.emotions else ())}
        return [name for name in emotions if name not in known]

    def windower(self) -> Windower:
        tokenizer = Tokenizer.from_file(str(self.path / TOKENIZER))
        return Windower(tokenizer, self.lexicon, self.manifest.architecture)


@cache
def bundled_model() -> ModelFolder:
    return ModelFolder.open()


@cache
def large_model() -> ModelFolder:
    return ModelFolder.open("large")
