"""The datasheet: what someone who uses or reviews a dataset needs to know of how it was made."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from importlib.metadata import version

import numpy as np

from ..core.agreement import interval_alpha
from ..values import DIMENSIONS
from .export import Selection
from .splits import SPLITS
from .verdicts import Verdict

KINDS = ("accepted", "corrected", "blind", "imported")
FEWEST_ITEMS_FOR_ALPHA = 10


def _plain(text: object) -> str:
    """Users' text stays text in Markdown."""
    return re.sub(r"[\\`*\[\]<>|!&~$]|(?<!\w)_|_(?!\w)", r"\\\g<0>", " ".join(str(text).split()))


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *([_plain(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


class Datasheet:
    def __init__(self, selection: Selection, sources: Sequence[str]) -> None:
        self._selection, self._sources = selection, sources
        self.sizes: Counter[str] = Counter()
        self._blind: Counter[str] = Counter()
        self._filled: Counter[str] = Counter()
        self._emotions: Counter[str] = Counter()
        self._models: Counter[str] = Counter()
        self._work: defaultdict[str, Counter[str | None]] = defaultdict(Counter)
        self._repeated: dict[bool, list[np.ndarray]] = {False: [], True: []}

    def add(self, split: str, verdict: Verdict) -> None:
        self.sizes[split] += 1
        self._filled[split] += not verdict.is_reviewed
        self._blind[split] += 0 < verdict.blind_count == len(verdict.ratings)
        self._emotions.update(verdict.answer.emotions or ())
        for rating in verdict.ratings:
            self._work[self._selection.shown_name(rating.annotator) or "(unnamed)"][rating.kind] += 1
            if rating.assisted:
                self._models[rating.shown_model or "(not recorded)"] += 1
        for assisted, units in self._repeated.items():
            if (
                len(values := [own.answer.vad for own in verdict.ratings if own.answer and own.assisted == assisted])
                > 1
            ):
                units.append(np.array(values, float))

    def _agreement(self, assisted: bool, dimension: int) -> str:
        units = [
            given
            for unit in self._repeated[assisted]
            if len(given := unit[:, dimension][~np.isnan(unit[:, dimension])]) > 1
        ]
        if len(units) < FEWEST_ITEMS_FOR_ALPHA:
            return f"too few items with two ratings ({len(units)})"
        alpha = interval_alpha(units)
        return "all ratings are the same" if np.isnan(alpha) else f"{alpha:.3f} ({len(units):,} items)"

    def markdown(self) -> str:
        project, options = self._selection.project, self._selection.options
        filters = [
            options.only,
            options.annotator and "one annotator's ratings",
            options.ids is not None and "a selection of ids",
        ]
        sections = [
            f"# Datasheet: {_plain(project.name)}",
            f"Made with Affectory {version('affectory')} from: {', '.join(map(_plain, self._sources))}. "
            f"The project has {project.item_count:,} items. Filters: "
            f"{', '.join(own for own in filters if own) or 'none'}.",
            "## Scales",
            _table(
                ["Dimension", "Lowest", "Highest", "Step"],
                (
                    [name, f"{own.low:g}", f"{own.high:g}", f"{own.step:g}"]
                    for name, own in zip(DIMENSIONS, project.scales, strict=True)
                ),
            ),
            "An item's values are the mean of its ratings, and the emotions that at least half of them name.",
            "## Splits",
            _table(
                ["Split", "Items", "Rated blind", "Filled from the model"],
                ([own, self.sizes[own], self._blind[own], self._filled[own]] for own in SPLITS),
            ),
            f"Seed {options.seed}. No text and no group is in two splits. "
            "Items rated with no pre-label in view go to test and dev first.",
            "## Who rated how much",
            _table(
                ["Annotator", "Ratings", *map(str.capitalize, KINDS)],
                ([name, own.total(), *(own[kind] for kind in KINDS)] for name, own in self._work.items()),
            ),
            "## Agreement",
            "Krippendorff's alpha, interval. A pre-label pulls raters together, so only the blind figure shows how "
            "far people agree by themselves.",
            _table(
                ["Dimension", "Blind", "With a pre-label in view"],
                ([name, self._agreement(False, i), self._agreement(True, i)] for i, name in enumerate(DIMENSIONS)),
            ),
            "## Model versions",
            f"The project's current model is {_plain(project.version.name)}. These were shown to annotators:",
            _table(["Model", "Ratings"], self._models.most_common()),
            "## Emotions",
            _table(["Emotion", "Items"], ([name, self._emotions[name]] for name in project.emotions.names)),
            "## Licence notes",
            "The texts keep the licence of their source: check it, and the writers' consent, before you share them. "
            "The ratings' licence is for the dataset's makers to state. Affectory's bundled model is CC BY-SA 4.0; "
            "its model card credits the corpora that it learnt from. Values filled from the model are model-labelled.",
        ]
        return "\n\n".join(sections) + "\n"
