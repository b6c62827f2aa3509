"""Opening the database, and its two kinds of transaction."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock
from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import DatabaseError

from ...values import AffectoryError

FILE_NAME = "affectory.sqlite3"
UPGRADE_COPY = "before-upgrade-from-{}.sqlite3"
MIGRATIONS = Path(__file__).with_name("migrations")
# Read from the files' names, because importing Alembic would slow down every command.
REVISIONS = sorted(path.name.split("_")[0] for path in MIGRATIONS.glob("versions/[0-9]*.py"))


def _configure(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None
    # secure_delete overwrites what is deleted, so that a deleted project's texts are really gone.
    for pragma in ("synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")
    # SQLite's own functions know the letter case of ASCII only.
    connection.create_function("casefold", 1, str.casefold, deterministic=True)


class Database:
    def __init__(self, home: Path) -> None:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.home = home
        self.path = home / FILE_NAME
        self._turn = threading.Lock()
        url = URL.create("sqlite", database=str(self.path))
        self._engine = create_engine(url, connect_args={"timeout": 30}, pool_size=16, max_overflow=-1)
        event.listen(self._engine, "connect", _configure)
        if self._revision() != REVISIONS[-1]:
            with self.lock("migration"):
                self._migrate()

    def close(self) -> None:
        self._engine.dispose()

    def lock(self, name: str) -> FileLock:
        """Keeps other processes out of a piece of work that takes several transactions."""
        return FileLock(self.home / f".{name}.lock")

    def connect(self) -> Connection:
        """A connection on which each statement commits by itself, except inside `transaction`."""
        return self._engine.connect()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Everything read inside comes from one moment. Nobody has to wait for it."""
        with self.connect() as connection, transaction(connection, "DEFERRED"):
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """Threads take turns here. Left to SQLite, they would poll for the lock, with ever longer sleeps."""
        with self._turn, self.connect() as connection, transaction(connection):
            yield connection

    def copy_to(self, target: Path) -> None:
        """A consistent copy, made while others write."""
        with closing(sqlite3.connect(self.path, timeout=30)) as source, closing(sqlite3.connect(target)) as copy:
            source.backup(copy)

    def upgrade_copies(self) -> list[Path]:
        """The copies that were made before migrations."""
        return sorted(self.home.glob(UPGRADE_COPY.format("*")))

    def empty_log(self) -> None:
        """The write-ahead log holds old pages until it is truncated."""
        with self.connect() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def _revision(self) -> str | None:
        try:
            with self.reading() as connection:
                if not connection.exec_driver_sql("SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'").first():
                    return None
                revision = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
        except DatabaseError as error:
            raise AffectoryError(
                f"Cannot open {self.path}: {error.orig}. Check AFFECTORY_HOME, or restore a backup."
            ) from error
        if revision not in REVISIONS:
            self.close()
            raise AffectoryError("This data was written by a newer Affectory. Upgrade to open it; nothing was changed.")
        return str(revision)

    def _migrate(self) -> None:
        from alembic import command
        from alembic.config import Config

        revision = self._revision()
        if revision == REVISIONS[-1]:
            return
        if revision is not None:
            self.copy_to(self.home / UPGRADE_COPY.format(revision))
        with self.connect() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
            # A migration may rebuild a table, and dropping the old one must not cascade.
            connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
            with transaction(connection):
                config = Config(attributes={"connection": connection})
                config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
                command.upgrade(config, "head")
            connection.invalidate()


@contextmanager
def transaction(connection: Connection, mode: str = "IMMEDIATE") -> Iterator[None]:
    """IMMEDIATE takes the write lock at the start, where SQLite waits for it instead of failing."""
    connection.exec_driver_sql(f"BEGIN {mode}")
    try:
        yield
    except BaseException:
        connection.rollback()
        raise
    connection.commit()
