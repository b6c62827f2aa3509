"""The datasheet: what someone who uses or reviews a dataset needs to know of how it was made."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from importlib.metadata import version

from ..storage.db import exclusions
from ..storage.db.ratings import rating_table
from ..values import counted
from .agreement import agreement_of
from .exclusion import described
from .export import Selection
from .figures import Figures
from .quality import by_condition
from .splits import SPLITS
from .verdicts import Verdict

KINDS = ("accepted", "corrected", "blind", "imported")


def _plain(text: object) -> str:
    """Users' text stays text in Markdown."""
    return re.sub(r"[\\`*\[\]<>|!&~$]|(?<!\w)_|_(?!\w)", r"\\\g<0>", " ".join(str(text).split()))


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *([_plain(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _alpha(figures: Figures) -> str | None:
    return f"{figures.written('alpha')}, {counted(figures.n_items, 'item')}" if figures.known("alpha") else figures.note


class Datasheet:
    def __init__(self, selection: Selection, sources: Sequence[str]) -> None:
        self._selection, self._sources = selection, sources
        self.sizes: Counter[str] = Counter()
        self._blind: Counter[str] = Counter()
        self._filled: Counter[str] = Counter()
        self._emotions: Counter[str] = Counter()
        self._models: Counter[str] = Counter()
        self._work: defaultdict[str, Counter[str | None]] = defaultdict(Counter)
        self._statuses: Counter[str] = Counter()
        self._adjudicated = 0

    def add(self, split: str, verdict: Verdict) -> None:
        self.sizes[split] += 1
        self._filled[split] += not verdict.is_reviewed
        self._blind[split] += 0 < verdict.blind_count == len(verdict.ratings)
        self._emotions.update(verdict.answer.emotions or ())
        for rating in verdict.ratings:
            self._work[self._selection.shown_name(rating.annotator) or "(unnamed)"][rating.kind] += 1
            if rating.assisted:
                self._models[rating.shown_model or "(not recorded)"] += 1
        self._statuses[verdict.emotion_status] += 1
        self._adjudicated += verdict.status == "adjudicated"

    def _design(self) -> list[str]:
        project = self._selection.project
        study, (raters, share) = project.study, project.study.demand
        scales = ((name, getattr(project.scales, name)) for name in study.dimensions)
        return [
            f'Annotators rated the {study.perspective}\'s emotion: "{study.question}" '
            f"The study asks for {counted(raters, 'rating')} of {share:.0%} of the items"
            f"{', and one of the others' * (share < 1)}. {study.blind:g}% of the items are rated blind. "
            f"Columns shown beside the text: {', '.join(map(_plain, study.shown_columns)) or 'none'}.",
            _table(
                ["Dimension", "Lowest", "Highest", "Step"],
                (
                    [
                        name,
                        f"{own.low:g}: {study.ends[f'{name}.low']}",
                        f"{own.high:g}: {study.ends[f'{name}.high']}",
                        f"{own.step:g}",
                    ]
                    for name, own in scales
                ),
            ),
            f"An item's values are the mean of its ratings, and the emotions that at least "
            f"{study.vote_threshold:g}% of them name. "
            f"{'An item gets one emotion: the one with the most votes, and none in a tie. ' * study.one_emotion}"
            f"A lead set the values of {counted(self._adjudicated, 'item')} by adjudication.",
            *["Guidelines:"] * bool(study.guidelines),
            *(f"> {_plain(line)}" for line in study.guidelines.splitlines() if line.strip()),
        ]

    def _agreement(self, item_ids: Collection[int]) -> str:
        selection = self._selection
        ratings = rating_table(selection.connection, selection.project, "rate")
        ratings = ratings[ratings["item_id"].isin(item_ids)]
        if selection.options.annotator is not None:
            ratings = ratings[ratings["annotator"] == selection.options.annotator]
        apart = [agreement_of(own, selection.project).fields for _, own in by_condition(ratings)]
        rows = ([name, *(_alpha(own[name]) for own in apart)] for name in apart[0])
        return _table(["Field", "Blind", "With a pre-label in view"], rows)

    def _exclusions(self) -> list[str]:
        selection = self._selection
        found = exclusions.list_exclusions(selection.connection, selection.project)
        total = exclusions.count_set_aside(selection.connection, selection.project)
        rows = (
            [described(own, selection.shown_name(own.annotator)), own.rating_count, selection.without_names(own.reason)]
            for own in found
        )
        summary = f"The lead set aside {counted(total, 'rating')}, which no file or figure here includes."
        return [summary, _table(["What", "Ratings", "Reason"], rows)] if found else ["Nothing was set aside."]

    def markdown(self, item_ids: Collection[int]) -> str:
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
            "## What was rated",
            *self._design(),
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
            "Krippendorff's alpha (interval; MASI for emotion sets), with 95% bootstrap intervals. A pre-label pulls "
            "raters together, so only the blind figure shows how far people agree by themselves.",
            self._agreement(item_ids),
            "## Exclusions",
            *self._exclusions(),
            "## Model versions",
            f"The project's current model is {_plain(project.version.name)}. These were shown to annotators:",
            _table(["Model", "Ratings"], self._models.most_common()),
            "## Emotions",
            _table(["Emotion status", "Items"], self._statuses.most_common()),
            _table(
                ["Emotion", "Items", "Description"],
                (
                    [own, self._emotions[own], project.study.emotion_notes.get(own, "")]
                    for own in project.emotions.names
                ),
            ),
            "## Licence notes",
            "The texts keep the licence of their source: check it, and the writers' consent, before you share them. "
            "The ratings' licence is for the dataset's makers to state. Affectory's bundled model is CC BY-SA 4.0; "
            "its model card credits the corpora that it learnt from. Values filled from the model are model-labelled.",
        ]
        return "\n\n".join(sections) + "\n"
