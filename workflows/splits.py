"""Dividing items into train, dev and test."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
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
    validation: bool = False


def unit_numbers(texts: Sequence[str], groups: Sequence[str | None]) -> NDArray[np.intp]:
    """One number for all rows that share a text or a group, directly or through others."""
    first: dict[tuple[bool, str], int] = {}
    links = [
        (row, first.setdefault((is_group, key), row))
        for row, keys in enumerate(zip(texts, groups, strict=True))
        for is_group, key in zip((False, True), keys, strict=True)
        if key is not None
    ]
    ends = np.array(links, int).reshape(-1, 2).T
    return connected_components(coo_array((np.ones(len(links)), tuple(ends)), shape=(len(texts),) * 2), directed=False)[
        1
    ]


def _units(candidates: Sequence[Candidate]) -> Iterable[list[Candidate]]:
    units: dict[int, list[Candidate]] = {}
    numbers = unit_numbers([own.text for own in candidates], [own.group for own in candidates])
    for own, number in zip(candidates, numbers.tolist(), strict=True):
        units.setdefault(number, []).append(own)
    return units.values()


def assign_splits(candidates: Sequence[Candidate], earlier: Mapping[int, str], seed: int) -> dict[int, str]:
    """A split for each item. One that an earlier export placed stays there.

    New units fill test and dev up to their share of the rated items, the blind-rated first. If a new item
    joins units of two splits, all go to the one nearer to training: a text once trained on is never tested on.
    The validation sample is never trained on.
    """
    chosen: dict[int, str] = {}
    sizes: Counter[str] = Counter()
    new = []
    for unit in _units(candidates):
        placed = {earlier[own.item] for own in unit if own.item in earlier}
        if placed := {"test"} if any(own.validation for own in unit) else placed:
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
