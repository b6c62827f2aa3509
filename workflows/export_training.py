"""The `training` layout: train, dev and test files, a label list and a datasheet."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import msgspec

from ..storage.db import items, order
from ..storage.db import projects as stored
from ..storage.db.database import Database
from ..storage.db.projects import Project
from ..storage.files.writing import whole_folder
from ..values import DIMENSIONS, AffectoryError
from .datasheet import Datasheet
from .export import ExportOptions, Selection, filled_answers, model_cells
from .splits import SPLITS, Candidate, assign_splits
from .texts import same_text
from .training_set import LABELS, SCALES
from .verdicts import votes_of

FEATURES = {
    "id": "string",
    "text": "string",
    "group": "string",
    **dict.fromkeys(DIMENSIONS, "float64"),
    "emotions": "list of string",
    "emotion_status": "string",
    "emotion_votes": "list of int64",
    "n_ratings": "int64",
    "n_blind": "int64",
    "filled_from_model": "bool",
}


def _candidates(selection: Selection) -> Iterator[Candidate]:
    drawn = {item for item, *_ in order.validation_items(selection.connection, selection.project)}
    for chunk, verdicts in selection.chunks():
        for item, text, group, verdict in zip(chunk.ids, chunk.texts, chunk.groups, verdicts, strict=True):
            rated = verdict.is_reviewed
            blind = rated and verdict.blind_count == len(verdict.ratings)
            yield Candidate(item, same_text(text), group, rated, blind, item in drawn)


def _dataset_card(splits: list[str]) -> str:
    """Tells the `datasets` library the files and the types, which it cannot infer from a column of empty lists."""
    files = "".join(
        f"  - split: {'validation' if split == 'dev' else split}\n    path: {split}.jsonl\n" for split in splits
    )
    features = "".join(
        f"  - name: {name}\n    {'sequence' if ' of ' in kind else 'dtype'}: {kind.split()[-1]}\n"
        for name, kind in FEATURES.items()
    )
    header = f"configs:\n- config_name: default\n  data_files:\n{files}dataset_info:\n  features:\n{features}"
    return f"---\n{header}---\n\nAn emotion dataset made with Affectory. See its [datasheet](datasheet.md).\n"


def export_training(database: Database, project: Project, output: Path, options: ExportOptions) -> list[str]:
    with database.lock("splits"), database.reading() as connection, whole_folder(output) as draft:
        selection = Selection(connection, project, options)
        # Splits are made over all items, so that no filter moves one, and no unrated item links two splits later.
        candidates = list(_candidates(Selection(connection, project, ExportOptions())))
        earlier = items.stored_splits(connection, project, options.seed)
        split_of = assign_splits(candidates, earlier, options.seed)
        datasheet = Datasheet(selection, stored.imported_sources(connection, project))
        written = _write_splits(selection, split_of, draft, datasheet)
        if not written:
            raise AffectoryError("There are no reviewed items to export. Review some first, or use --fill.")
        (draft / LABELS).write_text("".join(f"{name}\n" for name in project.emotions.names), encoding="utf-8")
        (draft / SCALES).write_text(f"{project.scales}\n", encoding="utf-8")
        (draft / "datasheet.md").write_text(datasheet.markdown(written), encoding="utf-8")
        (draft / "README.md").write_text(
            _dataset_card([split for split in SPLITS if datasheet.sizes[split]]), encoding="utf-8"
        )
        with database.writing() as writer:
            items.store_splits(
                writer,
                options.seed,
                {item: split_of[item] for item in {*written, *earlier} if split_of[item] != earlier.get(item)},
            )
    sizes = ", ".join(f"{datasheet.sizes[split]:,} {split}" for split in SPLITS)
    return [f"Wrote {sizes} items and a datasheet to {output.name}."]


def _write_splits(selection: Selection, split_of: dict[int, str], folder: Path, datasheet: Datasheet) -> list[int]:
    """Gives the ids of the items written. Values from the model go to train only: they can test nothing."""
    written = []
    with ExitStack() as stack:
        files = {split: stack.enter_context((folder / f"{split}.jsonl").open("wb")) for split in SPLITS}
        for chunk, verdicts in selection.chunks():
            answers, filled = filled_answers(verdicts, model_cells(selection.project, chunk))
            for row, (item, verdict) in enumerate(zip(chunk.ids, verdicts, strict=True)):
                split = split_of[item]
                if verdict.is_reviewed or (selection.options.fill and filled[row] and split == "train"):
                    answer, counts = answers[row], (len(verdict.ratings), verdict.blind_count)
                    votes = votes_of(verdict.ballots)
                    values = (
                        chunk.keys[row],
                        chunk.texts[row],
                        chunk.groups[row],
                        *answer.vad,
                        answer.emotions,
                        verdict.emotion_status,
                        [votes[name] for name in selection.project.emotions.names],
                        *counts,
                        filled[row],
                    )
                    files[split].write(msgspec.json.encode(dict(zip(FEATURES, values, strict=True))) + b"\n")
                    datasheet.add(split, verdict)
                    written.append(item)
    return written
