"""Dividing items into train, dev and test."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from .texts import text_hash

SPLITS = ("train", "dev", "test")
HELD_OUT_SHARE = 0.1


@dataclass(frozen=True, slots=True)
class Candidate:
    item: int
    text: str
    """The hash of the text, whatever its letter case and spacing."""
    group: str | None
    rated: bool
    blind: bool


def same_text(text: str) -> str:
    return text_hash(" ".join(text.casefold().split()))


def _units(candidates: Sequence[Candidate]) -> list[list[Candidate]]:
    """Items that share a text or a group, directly or through others."""
    first: dict[tuple[bool, str], int] = {}
    links = [
        (row, first.setdefault((is_group, key), row))
        for row, own in enumerate(candidates)
        for is_group, key in ((False, own.text), (True, own.group))
        if key is not None
    ]
    graph = coo_array((np.ones(len(links)), tuple(np.array(links).T)), shape=(len(candidates),) * 2)
    count, labels = connected_components(graph, directed=False)
    units: list[list[Candidate]] = [[] for _ in range(count)]
    for own, label in zip(candidates, labels, strict=True):
        units[label].append(own)
    return units


def assign_splits(candidates: Sequence[Candidate], earlier: Mapping[int, str], seed: int) -> dict[int, str]:
    """A split for each item. One that an earlier export placed stays there.

    New units fill test and dev up to their share of the rated items, the blind-rated first. If a new item
    joins units of two splits, all go to the one nearer to training: a text once trained on is never tested on.
    """
    chosen: dict[int, str] = {}
    sizes: Counter[str] = Counter()
    new = []
    for unit in _units(candidates):
        if placed := {earlier[own.item] for own in unit if own.item in earlier}:
            split = min(placed, key=SPLITS.index)
            chosen |= dict.fromkeys((own.item for own in unit), split)
            sizes[split] += sum(own.rated for own in unit)
        else:
            new.append(unit)

    def priority(unit: Sequence[Candidate]) -> tuple[float, str]:
        blind_share = sum(own.blind for own in unit) / max(1, sum(own.rated for own in unit))
        return -blind_share, text_hash(f"{seed} {min(own.text for own in unit)}")

    rated_count = sum(own.rated for own in candidates)
    quota = max(round(HELD_OUT_SHARE * rated_count), rated_count >= len(SPLITS))
    for unit in sorted(new, key=priority):
        size = sum(own.rated for own in unit)
        split = min(("test", "dev"), key=lambda name: sizes[name])
        # A unit is held out if that brings the split nearer to its quota, or gives an empty split its first items.
        fits = sizes[split] + size / 2 <= quota or (not sizes[split] and size * len(SPLITS) <= rated_count)
        split = split if size and fits else "train"
        chosen |= dict.fromkeys((own.item for own in unit), split)
        sizes[split] += size
    return chosen
