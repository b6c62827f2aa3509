"""A project as Label Studio tasks with predictions, and the labelling configuration that they fit."""

from collections.abc import Iterator
from pathlib import Path

from ..storage.files.label_studio import labelling_configuration, prediction
from ..storage.files.table import Column, names_beside
from ..storage.files.writing import whole_folder, write_table
from ..values import counted, split_list
from .cards import shown_values
from .export import Cells, Selection, own_cells


def export_label_studio(selection: Selection, output: Path) -> list[str]:
    project, count = selection.project, 0
    names = ["id", "text", *names_beside([column.name for column in project.columns], ["id", "text"])]

    def tasks() -> Iterator[Cells]:
        nonlocal count
        for chunk, _ in selection.chunks():
            count += len(chunk.ids)
            rows = zip(chunk.keys, chunk.texts, *own_cells(project, chunk), strict=True)
            predictions = [
                [] if emotions is None else [prediction(project.version.name, vad, split_list(emotions))]
                for vad, emotions in zip(shown_values(project, chunk.model_vad), chunk.model_emotions, strict=True)
            ]
            yield [[dict(zip(names, row, strict=True)) for row in rows], predictions]

    with whole_folder(output) as draft:
        write_table(draft / "tasks.json", [Column("data"), Column("predictions")], tasks())
        (draft / "config.xml").write_text(labelling_configuration(project.scales, project.emotions), encoding="utf-8")
    return [f"Wrote {counted(count, 'task')} and their labelling configuration to {output.name}."]
