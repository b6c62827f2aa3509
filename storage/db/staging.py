"""An import: gathered and checked in temporary tables, which lock nothing, then copied in by chunks."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

from sqlalchemy import Connection, func, insert, select

from ...values import Decision
from .database import Database, transaction
from .decisions import ANSWER, FIELDS, stored_fields, update_standing
from .projects import Project, remove_unfinished, update_project
from .queue import anyone_is_rating, forget_bookmarks, update_queue, waiting_sql
from .tables import imports, items

ROWS_A_CHUNK = 20_000
ROWS_BESIDE_ANNOTATORS = 1000

_TABLES = (
    """CREATE TEMP TABLE staged (n INTEGER PRIMARY KEY, place, key TEXT, hashed, text TEXT, extra TEXT,
        group_key TEXT, rank, position, speaker TEXT, annotator TEXT)""",
    f"CREATE TEMP TABLE staged_ratings (n INTEGER PRIMARY KEY, {', '.join(FIELDS)})",
    # Rows that make no new item: they repeat an earlier row, or an item that the project has.
    "CREATE TEMP TABLE known (n INTEGER PRIMARY KEY, first, item_id)",
)


class Rows(NamedTuple):
    """Items to stage, column by column. A column that is None is empty throughout."""

    place: Sequence[int]
    key: Sequence[str]
    text: Sequence[str]
    hashed: Sequence[int] | None
    """Where the key is the text's hash, with "-1" for its occurrence."""
    extra: Sequence[str] | None
    group_key: Sequence[str | None] | None
    position: Sequence[float | None] | None
    speaker: Sequence[str | None] | None
    annotator: Sequence[str | None] | None


@dataclass(frozen=True)
class Clash:
    """One id with two texts. `earlier_place` is None where the other text is in the project."""

    key: str
    place: int
    earlier_place: int | None


@dataclass(frozen=True)
class Tally:
    new_items: int
    known_items: int
    repeated_rows: int
    repeats_that_differ: int
    """Repeated or known rows whose other columns are not those of their item."""


class Stage:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._sql = connection.exec_driver_sql
        self._base = 0
        self._has_groups = False
        self.row_count = 0
        self.holds_verdicts = False

    def add(self, rows: Rows, ratings: Sequence[Decision | None] = ()) -> None:
        given = {name: cells for name, cells in rows._asdict().items() if cells is not None}
        with transaction(self._connection, "DEFERRED"):
            self._insert("staged", list(given), list(zip(*given.values(), strict=True)))
            numbered = enumerate(ratings, self.row_count + 1)
            self._insert("staged_ratings", ("n", *FIELDS), [(n, *stored_fields(own)) for n, own in numbered if own])
        self.row_count += len(rows.key)
        self._has_groups |= rows.group_key is not None

    def _insert(self, table: str, columns: Sequence[str], rows: list[tuple[Any, ...]]) -> None:
        """One statement for all rows is twice as fast as one for each. A batch stays under SQLite's 32,766 values."""
        if rows:
            marks = ",".join([f"({','.join('?' * len(columns))})"] * len(rows))
            self._sql(f"INSERT INTO {table} ({', '.join(columns)}) VALUES {marks}", tuple(chain.from_iterable(rows)))

    def _count(self, rest: str, *values: object) -> int:
        return int(self._sql(f"SELECT count(*) FROM {rest}", values).scalar_one())

    def match(self, project: Project | None) -> Clash | None:
        """Find the rows that repeat an earlier one, or one of the project's items."""
        self._sql("CREATE INDEX staged_key ON staged (key)")
        repeated = "SELECT key, min(n) AS first FROM staged GROUP BY key HAVING count(*) > 1"
        self._sql(f"CREATE TEMP TABLE repeated AS {repeated}")
        # Occurrences count for each annotator, so that two people's ratings of one text meet on one item.
        renumbered = self._sql(
            """UPDATE staged SET key = substr(key, 1, length(key) - 1) || occurrence
            FROM (SELECT n, row_number() OVER (PARTITION BY key, annotator ORDER BY n) AS occurrence
                FROM repeated CROSS JOIN staged USING (key) WHERE hashed) AS counted
            WHERE counted.n = staged.n AND occurrence > 1"""
        )
        if renumbered.rowcount:
            self._sql("DELETE FROM repeated")
            self._sql(f"INSERT INTO repeated {repeated}")
        self._sql(
            "INSERT INTO known (n, first) SELECT n, first FROM repeated CROSS JOIN staged USING (key) WHERE n > first"
        )
        clash = self._sql(
            f"SELECT own.key, own.place, other.place FROM {_BESIDE_FIRST} WHERE own.text != other.text"
        ).first()
        if project and not clash:
            self._sql(
                """INSERT INTO known (n, item_id) SELECT n, items.id FROM items CROSS JOIN staged USING (key)
                WHERE project_id = ? ON CONFLICT (n) DO UPDATE SET item_id = excluded.item_id""",
                (project.id,),
            )
            clash = self._sql(
                f"SELECT own.key, own.place, NULL FROM {_BESIDE_ITEM} WHERE own.text != other.text"
            ).first()
        return Clash(*clash) if clash else None

    def tally(self) -> Tally:
        differs = "own.extra IS NOT NULL AND own.extra IS NOT other.extra"
        return Tally(
            new_items=self.row_count - self._count("known"),
            known_items=self._count("known WHERE first IS NULL"),
            repeated_rows=self._count("known WHERE first IS NOT NULL"),
            repeats_that_differ=self._count(f"{_BESIDE_FIRST} WHERE item_id IS NULL AND {differs}")
            + self._count(f"{_BESIDE_ITEM} WHERE {differs}"),
        )

    def copy_new_items(self, project: Project, *, other_language: bool) -> int:
        """They stay hidden until `reveal`. Gives the number of new ratings that came with them."""
        base = self._base = self._connection.scalar(select(func.max(items.c.id))) or 0
        self._place_ratings(base)
        self._rank(project)
        ratings = 0
        # A crash may lose hidden chunks at no cost, and the last commit syncs them all.
        self._sql("PRAGMA synchronous=NORMAL")
        for first, last in self._chunks(self.row_count):
            self._sql(
                """INSERT INTO items
                    (id, project_id, key, text, extra, group_key, position, speaker, rank, draw, other_language)
                SELECT ? + n, ?, key, text, extra, group_key, coalesce(position, 0), speaker,
                    coalesce(rank, random() >> 16), (random() & 0xFFFFFFFF) / 4294967296.0, ?
                FROM staged WHERE n BETWEEN ? AND ? AND n NOT IN (SELECT n FROM known)""",
                (base, project.id, int(other_language), first, last),
            )
            ratings += self._copy_ratings(project, base + first, base + last)
        waiting = waiting_sql(project, f"id > {base:d}", unrated=not ratings)
        self._sql(f"CREATE TEMP TABLE waiting AS {waiting} ORDER BY 2, 3, 4")
        for first, last in self._chunks(self._count("waiting")):
            self._sql("INSERT INTO queue SELECT * FROM waiting WHERE rowid BETWEEN ? AND ?", (first, last))
        self._sql("PRAGMA synchronous=FULL")
        return ratings

    def reveal(self, project: Project, source: str, new_items: int, new_ratings: int) -> int:
        """Inside the import's last transaction. Adds the ratings of known items, and gives all new ratings."""
        ratings = new_ratings + self._copy_ratings(project, 0, self._base)
        update_queue(self._connection, project, f"SELECT item_id FROM placed WHERE item_id <= {self._base:d}")
        forget_bookmarks(self._connection, project)
        last = self._connection.scalar(select(func.max(items.c.id)).where(items.c.project_id == project.id))
        update_project(self._connection, project.id, item_count=project.item_count + new_items, last_item_id=last)
        record = {"source": source, "created_at": time.time(), "item_count": new_items, "rating_count": ratings}
        self._connection.execute(insert(imports).values(project_id=project.id, **record))
        return ratings

    def count_ratings(self) -> tuple[int, int]:
        """All that were staged, and those that a later row by the same annotator replaces."""
        distinct = self._count("(SELECT DISTINCT item_id, annotator FROM placed WHERE annotator IS NOT NULL)")
        return self._count("placed"), self._count("placed WHERE annotator IS NOT NULL") - distinct

    def _rank(self, project: Project) -> None:
        """A group's items share a rank, which is the one that it has in the project already if it is there."""
        new = "random() >> 16"
        if project.study.order == "file":
            last = self._connection.scalar(select(func.max(items.c.rank)).where(project.owns(), items.c.rank > 0))
            self._sql("UPDATE staged SET rank = ? + n", (last or 0,))
            new = "min(rank)"
        if not self._has_groups:
            return
        self._sql(
            f"""UPDATE staged SET rank = ranks.rank FROM (
                SELECT group_key, coalesce(
                    (SELECT rank FROM items WHERE project_id = ? AND items.group_key = own.group_key LIMIT 1),
                    new) AS rank
                FROM (SELECT group_key, {new} AS new FROM staged WHERE group_key IS NOT NULL GROUP BY group_key) AS own
            ) AS ranks WHERE ranks.group_key = staged.group_key""",
            (project.id,),
        )

    def _place_ratings(self, base: int) -> None:
        self._sql(
            """CREATE TEMP TABLE placed AS
            SELECT n, coalesce(item_id, ? + coalesce(first, n)) AS item_id, annotator,
                row_number() OVER (PARTITION BY key, annotator, uid ORDER BY n) AS occurrence
            FROM staged_ratings JOIN staged USING (n) LEFT JOIN known USING (n)""",
            (base,),
        )
        self._sql("CREATE INDEX placed_item ON placed (item_id)")

    def _copy_ratings(self, project: Project, first_item: int, last_item: int) -> int:
        """A rating's uid comes from its contents, so the same file adds it only once."""
        span = f"item_id BETWEEN {first_item:d} AND {last_item:d}"
        self._sql(
            f"INSERT OR IGNORE INTO users (name) SELECT DISTINCT annotator FROM placed WHERE {span} AND annotator IS "
            "NOT NULL"
        )
        others = ", ".join(FIELDS[1:])
        # A project's own export repeats its ratings under other uids: one by one, or summed up as verdicts.
        same = " AND ".join(f"old.{name} IS new.{name}" for name in ("sequence", *ANSWER))
        # One made in the app is known by its microsecond, whatever its annotator is called now.
        same += " AND (old.user_id IS users.id OR old.kind NOT IN ('imported', 'reference'))"
        repeats = f"{same} OR {self.holds_verdicts} AND annotator IS NULL"
        added = self._sql(
            f"""INSERT INTO decisions (project_id, item_id, user_id, received_at, uid, {others})
            SELECT ?, item_id, users.id, ?, uid || '-' || occurrence, {others}
            FROM placed JOIN staged_ratings AS new USING (n) LEFT JOIN users ON users.name = annotator
            WHERE {span} AND NOT EXISTS (SELECT 1 FROM decisions AS old INDEXED BY ix_decisions_item
                WHERE old.item_id = placed.item_id AND old.action = new.action AND ({repeats}))
            ORDER BY item_id, n ON CONFLICT DO NOTHING""",
            (project.id, time.time()),
        ).rowcount
        update_standing(self._connection, f"SELECT item_id FROM placed WHERE {span}")
        return added

    def _chunks(self, count: int) -> Iterator[tuple[int, int]]:
        """A transaction for each range of rows. While people are rating, short ones, with pauses for their saves."""
        first = 1
        while first <= count:
            shared = anyone_is_rating(self._connection)
            size = ROWS_BESIDE_ANNOTATORS if shared else ROWS_A_CHUNK
            with transaction(self._connection):
                started = time.monotonic()
                yield first, first + size - 1
            time.sleep(2 * (time.monotonic() - started) if shared else 0)
            first += size


_BESIDE_FIRST = "known CROSS JOIN staged AS own USING (n) CROSS JOIN staged AS other ON other.n = first"
_BESIDE_ITEM = "known CROSS JOIN staged AS own USING (n) CROSS JOIN items AS other ON other.id = item_id"


@contextmanager
def adding_items(database: Database) -> Iterator[Connection]:
    """One at a time, so that the items that are being added are always the last ones."""
    with database.lock("import"), database.connect() as connection:
        try:
            with transaction(connection):
                remove_unfinished(connection)
            yield connection
        finally:
            # Closing the connection drops its temporary tables and its settings.
            connection.invalidate()


@contextmanager
def staging(database: Database) -> Iterator[tuple[Stage, Connection]]:
    with adding_items(database) as connection:
        for statement in ("PRAGMA temp.journal_mode=OFF", "PRAGMA threads=2", *_TABLES):
            connection.exec_driver_sql(statement)
        yield Stage(connection), connection
