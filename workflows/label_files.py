"""Pre-labelling files into files, one or many."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import filterfalse
from pathlib import Path

from ..storage.files import reading, writing
from ..storage.files.plain import is_hidden
from ..storage.files.table import Column, ReadOptions, names_beside
from ..values import AffectoryError, Progress, counted, untrained_note
from . import layouts
from .label import Checked, Columns, Labellers, LabelOptions, in_process, settings_of


@dataclass(frozen=True)
class Route:
    source: Path
    target: Path | None


def _output_name(name: Path) -> Path:
    """In the file's own format, or in CSV where that is one that Affectory only reads."""
    name = name.with_suffix("") if name.suffix.lower() == ".gz" else name
    return name if name.suffix.lower() in writing.ENDINGS else name.with_name(f"{name.name}.csv")


def _files_of(source: Path, output: Path) -> list[Route]:
    if not source.is_dir():
        return [Route(source, output / _output_name(Path(source.name)))]
    if source.resolve().is_relative_to(output.resolve()):
        raise AffectoryError(f"{output} holds the files to be labelled. Name another folder with -o.")
    found = (path for path in sorted(source.rglob("*")) if path.suffix.lower() in reading.ENDINGS and path.is_file())
    names = [path.relative_to(source) for path in found if output.resolve() not in path.resolve().parents]
    if not (names := list(filterfalse(is_hidden, names))):
        raise AffectoryError(f"{source} has no file to label. Their endings are: {', '.join(reading.ENDINGS)}.")
    return [Route(source / name, output / _output_name(name)) for name in names]


def routes_of(sources: Sequence[Path], output: Path | None) -> list[Route]:
    """An output with no ending is a folder, and gets a file for each file."""
    if output is None or (output.suffix and not output.is_dir()):
        writing.check_ending(output)
        if len(sources) > 1:
            raise AffectoryError("Several files are labelled into a folder. Name one with -o.")
        return [Route(sources[0], output)]
    if output.is_file():
        raise AffectoryError(f"{output} is a file with no ending. Name a folder, or a file such as {output.name}.csv.")
    routes = [route for source in sources for route in _files_of(source, output)]
    taken = {str(route.source.resolve()).casefold(): "is one of the files to be labelled" for route in routes}
    for route in routes:
        if (key := str(Path(str(route.target)).resolve()).casefold()) in taken:
            raise AffectoryError(
                f"{route.source} would go to {route.target}, which {taken[key]}. Rename one, or change -o."
            )
        taken[key] = f"is also where {route.source} would go"
    return routes


def label_files(
    sources: Sequence[Path],
    output: Path | None,
    read: ReadOptions,
    options: LabelOptions,
    progress: Progress,
    cluster: str | None = None,
) -> list[str]:
    """Every file is checked before any is written. Gives notes for the user."""
    if cluster is not None and output is None:
        raise AffectoryError("Ray prints its own messages to standard output. Name a file or a folder with -o.")
    routes, settings = routes_of(sources, output), settings_of(options)
    done, total, notes, text_columns = 0, 0, [], []

    def each_file() -> Iterator[Checked]:
        for route in routes:
            with reading.open_table(route.source, read, [options.text_column]) as table:
                yield Checked(table, options)

    def cells(file: Checked, labellers: Labellers) -> Iterator[Columns]:
        nonlocal done
        for batch, model in file.labelled(labellers):
            yield batch.cells + model
            progress(done := done + len(batch.places), total or file.row_count)

    with ExitStack() as stack:
        labellers: Labellers | None = None
        if cluster is not None:
            from .cluster import connected

            labellers = workers = stack.enter_context(connected(cluster, settings, options.device))
            total = sum(workers.queue(file) for file in each_file())
        elif len(routes) > 1:
            total = sum(file.row_count for file in each_file())
        for file, route in zip(each_file(), routes, strict=True):
            labellers, table = labellers or in_process(settings, options.device), file.table
            names = names_beside(table.names, layouts.names(*settings.columns))
            columns = [*map(Column, names, (column.kind for column in table.columns), strict=True), *settings.columns]
            if route.target and route.target != output:
                route.target.parent.mkdir(parents=True, exist_ok=True)
            written = writing.write_table(route.target, columns, cells(file, labellers), exact=read.exact)
            notes += [*table.notes, *written]
            text_columns.append(repr(file.text_column))
    assert labellers
    of_files = f" of {counted(len(routes), 'file')}" * (len(routes) > 1)
    return [
        *notes,
        *untrained_note(settings.folder.untrained(settings.emotions.names, settings.adaptation)),
        f"Labelled the column {' or '.join(dict.fromkeys(text_columns))}{of_files} "
        f"with {settings.name} on {labellers.place}.",
    ]
