"""Distillation's corpus: what a teacher says of the training texts and of their variants."""

import hashlib
import math
from collections.abc import Mapping
from pathlib import Path

import msgspec
import numpy as np
import torch
from filelock import FileLock
from safetensors.numpy import load_file, save_file
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ...values import Floats, Progress
from ..models.folder import ModelFolder
from ..runtime.predictor import Predictor, open_runtime
from .corpora import Corpus
from .recipe import Teacher
from .variants import Rewriter

LESSONS = "lessons"
TEXTS_AT_A_TIME = 20_000
EMBEDDING_WIDTH = 192
"""The teacher's embeddings are kept as this many principal components."""


def _texts(teacher: Teacher, corpora: Mapping[str, Corpus], device: str) -> list[str]:
    texts = [text for corpus in corpora.values() for text in corpus.texts]
    if any(teacher.variants.values()):
        rewriter = Rewriter(teacher.varied_by, torch.device(device), seed=0)
        for name, count in teacher.variants.items():
            texts += rewriter.variants(corpora[name].texts, count)
    return list(dict.fromkeys(texts))


def _labels(model: ModelFolder, texts: list[str], device: str, progress: Progress) -> dict[str, Floats]:
    predictor = Predictor(model, open_runtime(model, device))
    count = math.ceil(len(texts) / TEXTS_AT_A_TIME)
    # Each lot is drawn from all over the texts, so the first is a fair sample to find the components by.
    lots = [np.arange(first, len(texts), count) for first in range(count)]
    narrow, parts = None, []
    for done, lot in enumerate(lots):
        progress(sum(map(len, lots[:done])), len(texts))
        own = predictor.read([texts[place] for place in lot])
        wide = own.embeddings.astype(np.float32)
        if narrow is None:
            narrow = make_pipeline(StandardScaler(), PCA(min(EMBEDDING_WIDTH, *wide.shape), random_state=0)).fit(wide)
        embeddings = narrow.transform(wide).astype(np.float16)
        parts.append((own.regression.astype(np.float32), own.probabilities.astype(np.float32), embeddings))
    order = np.argsort(np.concatenate(lots))
    columns = (np.concatenate(own)[order] for own in zip(*parts, strict=True))
    return dict(zip(("vad", "votes", "embeddings"), columns, strict=True))


def lessons_of(
    teacher: Teacher, corpora: Mapping[str, Corpus], kept_in: Path, device: str, progress: Progress
) -> Corpus:
    """The texts and the labels take long to make, so each are kept for other runs. V, A and D are uncalibrated."""
    model = ModelFolder.open(teacher.model)
    checksums = [corpus.checksum() for corpus in corpora.values()]
    key = hashlib.sha256(f"{teacher.variants} {teacher.varied_by} {checksums}".encode()).hexdigest()[:12]
    written, labelled = kept_in / f"lessons-{key}.json", kept_in / f"lessons-{key}-{model.name}.safetensors"
    partial = written.with_suffix(".partial")
    kept_in.mkdir(parents=True, exist_ok=True)
    with FileLock(written.with_suffix(".lock")):
        if not written.exists():
            partial.write_bytes(msgspec.json.encode(_texts(teacher, corpora, device)))
            partial.replace(written)
        texts = msgspec.json.decode(written.read_bytes())
        if not labelled.exists():
            save_file(_labels(model, texts, device, progress), partial)
            partial.replace(labelled)
    own, kind = load_file(labelled), model.manifest.architecture
    places = {text: place for place, text in enumerate(texts)}
    for corpus in corpora.values():
        if corpus.emotions and corpus.emotions == model.emotions:
            rows = [places[text] for text in corpus.texts]
            own["votes"][rows] += teacher.raters_share * (corpus.votes - own["votes"][rows])
    return Corpus(texts, own["vad"], model.emotions, own["votes"], kind.multi_label, kind.dialogues, own["embeddings"])
