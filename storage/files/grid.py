"""From a grid of cells, as a spreadsheet or a CSV file has it, to a table with named columns."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import dropwhile, islice

from ...values import AffectoryError, ChoiceNeededError, counted
from .columns import TEXT_NAMES, name_key
from .table import SAMPLE_ROWS, Cell, Column, NumberedRow, Table, cell_text, cell_texts

HEADER_WITHIN = 12
_KNOWN_NAMES = {*TEXT_NAMES, "id", "valence", "arousal", "dominance", "emotions", "annotator", "responseid"}
_NUMBER_OR_DATE = re.compile(r"[+-]?\d[\d.,:/ T+Z-]*(?:[AP]M)?")

Line = tuple[int, list[str]]


def _filled(row: Iterable[Cell]) -> int:
    return sum(bool(cell_text(cell).strip()) for cell in row)


def _has_known_name(row: Sequence[str], expected: Iterable[str]) -> bool:
    return not {*_KNOWN_NAMES, *map(name_key, expected)}.isdisjoint(map(name_key, row))


def _is_header(first: Sequence[str], below: Sequence[Sequence[str]]) -> bool | None:
    """Judged by how the row differs from those below it. None where that does not tell."""
    if not below:
        return None
    columns = [[row[i] for row in below if i < len(row) and row[i]] for i in range(len(first))]
    numeric = [i for i, cells in enumerate(columns) if cells and all(map(_NUMBER_OR_DATE.fullmatch, cells))]
    if any(first[i] and not _NUMBER_OR_DATE.fullmatch(first[i]) for i in numeric):
        return True
    one_word_each = all(len(cell.split()) <= 1 for cell in first)
    over_sentences = any(sum(" " in cell for cell in cells) * 2 > len(cells) for cells in columns)
    if any(
        cell in cells or re.sub(r"\d+", "", cell) in {re.sub(r"\d+", "", other) for other in cells}
        for cell, cells in zip(first, columns, strict=True)
    ):
        return None if one_word_each and over_sentences else False
    if one_word_each and over_sentences and not any(cell.endswith((".", "!")) for cell in first):
        return True
    if len(first) > 1 and all(len(cell.split()) <= 3 and not cell.endswith((".", "!")) for cell in first):
        return True
    asks = any(re.search(r"[?:]$|^(describe|please|tell us|write)\b", cell, re.IGNORECASE) for cell in first)
    return False if not asks and any(len(cell.split()) >= 4 or cell.endswith((".", "!")) for cell in first) else None


def _find_header(head: Sequence[Line], name: str, unit: str, expected: Sequence[str]) -> tuple[int, bool]:
    """Where in `head` the table starts, and whether it starts with a header."""
    usual = Counter(_filled(row) for _, row in head[len(head) // 2 :]).most_common(1)[0][0]
    wide = [i for i, (_, row) in enumerate(head[:HEADER_WITHIN]) if _filled(row) * 2 > usual or _filled(row) > 2] or [0]
    start = wide[0]
    top = head[0][1]
    # R and pandas write row numbers under an empty heading.
    over_row_numbers = not top[0] and all(top[1:]) and all(row[0].isdigit() for _, row in head[1:])
    if over_row_numbers or (_has_known_name(top, expected) and _filled(top) * 2 >= usual):
        return 0, True
    verdict = _is_header(head[start][1], [row for _, row in head[start + 1 :]])
    for i in wide:
        row = head[i][1]
        # Further down, a known name may be a mere value. It is a header only under something title-like.
        under_title = (
            i == start or _filled(row) > max(_filled(head[j][1]) for j in range(i)) or head[i][0] > head[i - 1][0] + 1
        )
        if _has_known_name(row, expected) and (
            under_title or (verdict is not True and name_key(row[0]) in ("text", "id"))
        ):
            return i, True
    if verdict is None:
        place, row = head[start]
        cause = f"{unit.capitalize()} {place} of {name} ({' | '.join(row)[:60]!r}) could be a header or a first item."
        raise ChoiceNeededError(cause, "header", [str(place), "none"])
    # With no header to mark where the table starts, a narrow first row is data, not a title.
    return (start, True) if verdict else (0, False)


def _qualtrics_rows(header: Sequence[str], below: Sequence[Line]) -> int:
    """Qualtrics puts the questions, and mostly also a row of import ids, under the header."""
    for count, (_, row) in enumerate(below[:2], 1):
        if any(cell.startswith('{"ImportId"') for cell in row):
            return count
    labels = set(zip(header, below[0][1], strict=False)) if below else set()
    return int(bool(labels & {("ResponseId", "Response ID"), ("StartDate", "Start Date")}))


def _distinct_names(header: Sequence[str]) -> list[str]:
    names: dict[str, None] = {}
    for number, written in enumerate(header, 1):
        name, copy = written or f"column_{number}", 1
        while name in names or (copy > 1 and name in header):
            copy += 1
            name = f"{written or 'column'}_{copy}"
        names[name] = None
    return list(names)


def _named_header(head: Sequence[Line], named: str, name: str, unit: str) -> tuple[int, bool]:
    if named.lower() == "none":
        return 0, False
    places = [str(place) for place, _ in head]
    if named not in places:
        raise AffectoryError(f"{name} has no header on {unit} {named}. Give --header a {unit} number, or none.")
    return places.index(named), True


def grid_table(
    name: str, unit: str, grid: Callable[[], Iterable[NumberedRow]], header: str | None, expected: Sequence[str]
) -> Table:
    """`expected` are column names that the user gave, which help to find the header."""
    head = list(islice(((n, [c.strip() for c in cell_texts(row)]) for n, row in grid() if _filled(row)), SAMPLE_ROWS))
    if not head:
        return Table(name, [], list)
    start, has_header = (
        _find_header(head, name, unit, expected) if header is None else _named_header(head, header, name, unit)
    )
    written = head[start][1] if has_header else []
    extra = _qualtrics_rows(written, head[start + 1 :]) if has_header else 0
    body = [row for _, row in head[start + has_header + extra :]]
    if has_header and body and all(len(row) == len(written) + 1 and row[0].isdigit() for row in body):
        written = ["", *written]  # R's write.table gives the row names no heading.
    width = len(written) or Counter(map(len, body)).most_common(1)[0][0]
    written += [""] * (width - len(written))
    names = _distinct_names(written)
    kept = [i for i in range(width) if written[i] or any(i < len(row) and row[i] for row in body)]
    last_skipped = head[start + extra][0] if has_header else 0

    def rows() -> Iterator[NumberedRow]:
        whole = len(kept) == width
        for place, row in dropwhile(lambda numbered: numbered[0] <= last_skipped, grid()):
            if whole and len(row) == width and ((row[0] and row[0] != " ") or width == 1):
                yield place, row
            elif _filled(row):
                if _filled(row[width:]):
                    raise AffectoryError(
                        f"{table.at(place)} has {len(row)} cells, but the table has {counted(width, 'column')}. "
                        "Put quotes around a text that holds the delimiter, or name the right one with --delimiter."
                    )
                for i in range(min(width, len(row))):
                    if i not in kept and row[i] not in ("", None):
                        kept.append(i)
                        table.columns.append(Column(names[i]))
                yield place, [row[i] if i < len(row) else None for i in kept]

    table = Table(name, [Column(names[i]) for i in kept], rows, unit)
    if start:
        table.note(f"The header is on {unit} {head[start][0]}. Left out {counted(start, unit)} of text above it.")
    if extra:
        table.note(f"Left out {counted(extra, 'extra header row')} from Qualtrics.")
    if not has_header and header is None:
        table.note(
            f"{name} has no header, so its first {unit} is an item. If it is a header, use --header {head[0][0]}."
        )
    if renamed := [new for old, new in zip(written, names, strict=True) if old and old != new]:
        table.note(f"Some columns share a name. The later ones are now {', '.join(renamed)}.")
    return table
