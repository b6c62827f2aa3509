"""Where items stand in the queue: a project's order, and the validation sample at its head."""

from collections.abc import Sequence

from sqlalchemy import Connection

from .projects import Project
from .queue import forget_bookmarks, rebuild_queue, update_queue

AT_THE_HEAD = -(2**50)
"""Added to a rank, it puts an item before all others."""


def _move(connection: Connection, project: Project, new_ranks: str, *also: str) -> None:
    """`new_ranks` is SQL that gives an old and a new rank for each group or single item. Reservations move along."""
    run = connection.exec_driver_sql
    run("CREATE TEMP TABLE moves (old INTEGER PRIMARY KEY, new INTEGER)")
    run(f"INSERT INTO moves {new_ranks}")
    for table in ("items", "OR REPLACE reservations", *also):
        run(f"UPDATE {table} SET rank = new FROM moves WHERE rank = old AND project_id = {project.id:d}")
    run("DROP TABLE moves")


def reorder(connection: Connection, project: Project, order: str) -> None:
    new = "min(id)" if order == "file" else "random() >> 16"
    others = f"project_id = {project.id:d} AND rank > {AT_THE_HEAD // 2}"
    _move(connection, project, f"SELECT rank, {new} FROM items WHERE {others} GROUP BY rank")
    rebuild_queue(connection, project)


def put_first(connection: Connection, project: Project, ids: Sequence[int]) -> int:
    """Ahead of all but the validation sample, with their groups. Gives how many of the items were waiting."""
    run, own = connection.exec_driver_sql, f"project_id = {project.id:d}"
    run(
        f"""CREATE TEMP TABLE wanted AS SELECT rank FROM json_each(?) CROSS JOIN items ON items.id = value
        JOIN queue USING (project_id, rank, position) WHERE item_id = items.id AND rank > {AT_THE_HEAD // 2}""",
        (str(ids),),
    )
    # Below every random rank, so that no later import can take the same one.
    lowest = f"SELECT min(min(rank), {-(2**47)}) FROM items WHERE {own} AND rank > {AT_THE_HEAD // 2}"
    first = run(lowest).scalar() or 0
    count = run("SELECT count(*) FROM wanted").scalar_one()
    places = f"SELECT rank, {first:d} - row_number() OVER (ORDER BY rank DESC) FROM wanted GROUP BY rank"
    _move(connection, project, places, "queue")
    run("DROP TABLE wanted")
    forget_bookmarks(connection, project)
    return count


def draw_validation(connection: Connection, project: Project, count: int) -> int:
    """Mark random items whose group nobody has rated or been handed. Gives how many there were."""
    run = connection.exec_driver_sql
    own = f"project_id = {project.id:d} AND id <= {project.last_item_id:d} AND draw >= 0"
    touched = f"""SELECT rank FROM reservations WHERE project_id = {project.id:d}
        UNION SELECT rank FROM items WHERE id IN (
            SELECT item_id FROM decisions WHERE project_id = {project.id:d} AND action != 'reference')"""
    # Whole groups, as nothing else of a drawn item's group can be learnt from.
    run(
        f"""CREATE TEMP TABLE drawn AS WITH lots AS MATERIALIZED (
            SELECT rank, random() AS lot FROM items WHERE {own} AND rank NOT IN ({touched}) GROUP BY rank
            ORDER BY lot LIMIT {count:d})
        SELECT id FROM items JOIN lots USING (rank) WHERE {own} ORDER BY lot, position, id LIMIT {count:d}"""
    )
    ranks = "SELECT rank FROM items WHERE id IN (SELECT id FROM drawn)"
    run(f"CREATE TEMP TABLE moved AS SELECT id FROM items WHERE project_id = {project.id:d} AND rank IN ({ranks})")
    run(f"DELETE FROM queue WHERE project_id = {project.id:d} AND rank IN ({ranks})")
    drawn = run("UPDATE items SET draw = draw - 1 WHERE id IN (SELECT id FROM drawn)").rowcount
    _move(connection, project, f"SELECT DISTINCT rank, rank + {AT_THE_HEAD} FROM ({ranks})")
    update_queue(connection, project, "SELECT id FROM moved")
    forget_bookmarks(connection, project)
    for table in ("drawn", "moved"):
        run(f"DROP TABLE {table}")
    return drawn


def validation_items(connection: Connection, project: Project) -> list[tuple[int, str | None, str]]:
    """Their ids, groups and texts."""
    query = f"SELECT id, group_key, text FROM items WHERE project_id = {project.id:d} AND draw < 0"
    return [(item, group, text) for item, group, text in connection.exec_driver_sql(query)]
