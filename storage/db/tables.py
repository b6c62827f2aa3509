"""The tables as they are today. A change here needs a migration, and a test holds the two together."""

from typing import Any

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    text,
)

from ...values import DIMENSIONS

FIRST_USER = 1
"""Called `local` until it becomes the first account."""
metadata = MetaData()


def _id() -> Column[int]:
    return Column("id", Integer, primary_key=True)


def _part_of(name: str, table: str, **options: Any) -> Column[int]:
    return Column(name, Integer, ForeignKey(f"{table}.id", ondelete="CASCADE"), nullable=False, **options)


def _answer(prefix: str = "") -> list[Column[Any]]:
    """Emotions are joined by the list separator. NULL is "not given", and "" is "no emotion"."""
    return [*(Column(prefix + name, Float) for name in DIMENSIONS), Column(prefix + "emotions", Text)]


def _user(name: str = "user_id", **options: Any) -> Column[int]:
    return Column(name, Integer, ForeignKey("users.id"), **options)


users = Table(
    "users",
    metadata,
    _id(),
    Column("name", Text, nullable=False, unique=True),
    # NULL for someone who cannot sign in, such as the annotator of imported ratings.
    Column("password_hash", Text),
    sqlite_autoincrement=True,
)

sessions = Table(
    "sessions",
    metadata,
    Column("token_hash", Text, primary_key=True),
    _user(nullable=False),
    Column("expires_at", Float, nullable=False),
)

models = Table(
    "models",
    metadata,
    _id(),
    Column("digest", Text, nullable=False, unique=True),
    Column("name", Text, nullable=False),
)

projects = Table(
    "projects",
    metadata,
    _id(),
    # What browsers know a project by. Unlike its id or name, it never comes to mean another project.
    Column("uid", Text, nullable=False, unique=True),
    Column("name", Text, nullable=False, unique=True),
    Column("created_at", Float, nullable=False),
    Column("archived", Boolean, nullable=False, default=False),
    Column("scales", Text, nullable=False),
    Column("emotions", JSON, nullable=False),
    Column("columns", JSON, nullable=False, default=list),
    Column("study", JSON, nullable=False),
    Column("frozen", Boolean, nullable=False, default=False),
    # The ratings still to come before the model is adapted again.
    Column("adapt_in", Integer, nullable=False, default=5),
    Column("item_count", Integer, nullable=False, default=0),
    # An import writes in chunks, and moves this mark when its last one is in. Later items are hidden.
    Column("last_item_id", Integer, nullable=False, default=0),
    sqlite_autoincrement=True,
)

members = Table(
    "members",
    metadata,
    _part_of("project_id", "projects", primary_key=True),
    _user(primary_key=True),
    Column("role", Text, nullable=False),
)

invitations = Table(
    "invitations",
    metadata,
    _id(),
    Column("token_hash", Text, nullable=False, unique=True),
    Column("project_id", Integer, ForeignKey("projects.id", ondelete="CASCADE")),
    Column("role", Text),
    Column("name", Text),
    _user("made_by"),
    Column("expires_at", Float, nullable=False),
    sqlite_autoincrement=True,
)

versions = Table(
    "versions",
    metadata,
    _id(),
    _part_of("project_id", "projects", index=True),
    Column("model_id", Integer, ForeignKey("models.id"), nullable=False),
    # Counted in each project, as is the parent.
    Column("number", Integer, nullable=False),
    Column("parent", Integer),
    Column("name", Text, nullable=False),
    Column("origin", Text, nullable=False),
    Column("created_at", Float, nullable=False),
    Column("current", Boolean, nullable=False, default=False),
    Column("margins", JSON, nullable=False, default=[None] * len(DIMENSIONS)),
    Column("scores", JSON, nullable=False, default=dict),
    # JSON. It is long, and so comes last.
    Column("adaptation", Text, nullable=False),
)

imports = Table(
    "imports",
    metadata,
    _id(),
    _part_of("project_id", "projects"),
    Column("source", Text, nullable=False),
    Column("created_at", Float, nullable=False),
    Column("item_count", Integer, nullable=False),
    Column("rating_count", Integer, nullable=False),
)

items = Table(
    "items",
    metadata,
    _id(),
    _part_of("project_id", "projects", index=True),
    # The user's id. Imports keep it unique in a project; an index on it would slow every one of them.
    Column("key", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("extra", Text),
    Column("group_key", Text),
    Column("position", Float, nullable=False),
    Column("speaker", Text),
    Column("rank", Integer, nullable=False),
    # Random from 0 to 1, and unrelated to the rank: what samples of items are drawn by.
    # In the validation sample it is 1 less, and so below every blind share.
    Column("draw", Float, nullable=False),
    Column("other_language", Boolean, nullable=False),
    Index("ix_items_group", "project_id", "group_key", "position", sqlite_where=text("group_key IS NOT NULL")),
)

# The items that still need ratings, stored in the order in which they are handed out.
queue = Table(
    "queue",
    metadata,
    _part_of("project_id", "projects", primary_key=True),
    Column("rank", Integer, primary_key=True),
    Column("position", Float, primary_key=True),
    Column("item_id", Integer, primary_key=True),
    Column("missing", Integer, nullable=False),
    sqlite_with_rowid=False,
)

# A person has dealt with every item in the queue that comes before this rank.
bookmarks = Table(
    "bookmarks",
    metadata,
    _part_of("project_id", "projects", primary_key=True),
    _user(primary_key=True),
    Column("rank", Integer, nullable=False),
)

reservations = Table(
    "reservations",
    metadata,
    _part_of("project_id", "projects", primary_key=True),
    # Items of one group share a rank, so they are reserved together.
    Column("rank", Integer, primary_key=True),
    _user(primary_key=True),
    Column("since", Float, nullable=False),
    Column("expires_at", Float, nullable=False),
    Index("ix_reservations_user", "project_id", "user_id", "expires_at"),
    sqlite_with_rowid=False,
)

encodings = Table(
    "encodings",
    metadata,
    _part_of("item_id", "items", primary_key=True),
    Column("model_id", Integer, ForeignKey("models.id"), primary_key=True),
    Column("embedding", LargeBinary, nullable=False),
    Column("outputs", LargeBinary, nullable=False),
    Column("words", Text, nullable=False),
)

# Those of the current version, and for a moment those of the one that is about to be, or just was.
prelabels = Table(
    "prelabels",
    metadata,
    _part_of("version_id", "versions", primary_key=True),
    Column("item_id", Integer, primary_key=True),
    *_answer(),
    Column("words", Text, nullable=False),
    sqlite_with_rowid=False,
)

# An item's pre-label when it was handed out, which all its raters see unless it is hidden. NULL where there was none.
offers = Table(
    "offers",
    metadata,
    _part_of("item_id", "items", primary_key=True),
    Column("hidden", Boolean, nullable=False),
    Column("version_id", Integer, ForeignKey("versions.id", ondelete="CASCADE"), index=True),
    *_answer(),
    Column("words", Text),
)

# Append-only: a trigger refuses updates, and rows go only with their project.
decisions = Table(
    "decisions",
    metadata,
    _id(),
    Column("uid", Text, nullable=False),
    Column("sequence", Integer, nullable=False),
    _part_of("project_id", "projects"),
    _part_of("item_id", "items"),
    # NULL for an imported rating by someone unnamed.
    _user(),
    Column("action", Text, nullable=False),
    Column("kind", Text),
    *_answer(),
    Column("assisted", Boolean, nullable=False),
    *_answer("shown_"),
    Column("shown_model", Text),
    Column("seconds", Float),
    Column("note", Text),
    Column("undoes", Text),
    Column("received_at", Float, nullable=False),
    Index("ix_decisions_item", "item_id", "uid", unique=True),
    Index("ix_decisions_user", "project_id", "user_id", "sequence"),
)

# Each covers the decisions that meet all of its conditions. `since` and `until` are sequence numbers.
exclusions = Table(
    "exclusions",
    metadata,
    _id(),
    _part_of("project_id", "projects", index=True),
    _user(),
    Column("decision_id", Integer, ForeignKey("decisions.id", ondelete="CASCADE"), index=True),
    Column("since", Integer),
    Column("until", Integer),
    Column("reason", Text, nullable=False),
    Column("created_at", Float, nullable=False),
    sqlite_autoincrement=True,
)

# The decisions in force: neither undone nor replaced by a later one. Derived from `decisions` and `exclusions`.
standing = Table(
    "standing",
    metadata,
    _part_of("decision_id", "decisions", primary_key=True),
    Column("item_id", Integer, nullable=False, index=True),
    Column("set_aside", Boolean, nullable=False),
    # Set aside with its period, so that its annotator may be given the item again.
    Column("forgotten", Boolean, nullable=False),
)

# The ratings that each version has learnt from.
lessons = Table(
    "lessons",
    metadata,
    _part_of("version_id", "versions", primary_key=True),
    Column("decision_id", Integer, primary_key=True),
    sqlite_with_rowid=False,
)

# Where the training layout has put an item. Kept so that no later export moves it.
splits = Table(
    "splits",
    metadata,
    _part_of("item_id", "items", primary_key=True),
    Column("seed", Integer, primary_key=True),
    Column("split", Text, nullable=False),
    sqlite_with_rowid=False,
)

# Items that a lead picked in Explore. One with no name is what that lead has sent to their own review.
selections = Table(
    "selections",
    metadata,
    _id(),
    _part_of("project_id", "projects", index=True),
    Column("name", Text),
    _user(),
    Column("created_at", Float, nullable=False),
    sqlite_autoincrement=True,
)

selected = Table(
    "selected",
    metadata,
    _part_of("selection_id", "selections", primary_key=True),
    Column("item_id", Integer, primary_key=True),
    sqlite_with_rowid=False,
)

jobs = Table(
    "jobs",
    metadata,
    _id(),
    _part_of("project_id", "projects", index=True),
    Column("kind", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("done", Integer, nullable=False, default=0),
    Column("total", Integer, nullable=False, default=0),
    Column("seconds_left", Float),
    Column("device", Text),
    Column("message", Text),
    Column("losses", JSON),
    Column("owner", Text),
    Column("lease_until", Float, nullable=False, default=0),
    sqlite_autoincrement=True,
)
