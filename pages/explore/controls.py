"""The controls that make the selection. What is chosen outlasts a visit to another page."""

from collections.abc import Callable
from datetime import date, timedelta
from typing import Any

import numpy as np
import streamlit as st

from ...storage.db.projects import Project
from ...values import DIMENSIONS, counted
from ...workflows.explore import colours
from ...workflows.explore.atlas import Atlas, Show
from ...workflows.explore.selection import NO_EMOTION, Criteria, Lasso, forget_saved
from ...workflows.explore.space import PAIRS
from ...workflows.export import saved_selections

SHOWS: dict[Show, str] = {
    "both": "Verdicts, else pre-labels",
    "prelabels": "Pre-labels",
    "verdicts": "Verdicts",
    "arrows": "Arrows between them",
}
MOST_OFFERED = 500
_EPOCH = date(1970, 1, 1)
_DAY = timedelta(days=1) / timedelta(milliseconds=1)


def chosen(project: Project) -> dict[str, Any]:
    """What has no widget: the lassos, and the item that others should be like."""
    return st.session_state.setdefault(f"chosen_{project.uid}", {"round": 0})


def projections_key(project: Project) -> str:
    return f"projections_{project.uid}"


def kept(project: Project, name: str) -> dict[str, Any]:
    return {"key": f"explore_{project.uid}_{name}", "persist_state": "session"}


def _dates(numbers: np.ndarray, key: dict[str, Any]) -> tuple[float, float] | None:
    first, last = (_EPOCH + timedelta(days=own // _DAY) for own in (np.nanmin(numbers), np.nanmax(numbers)))
    picked = st.date_input("Dates", (first, last), first, last, label_visibility="collapsed", **key)
    if len(picked) < 2 or picked == (first, last):
        return None
    return (picked[0] - _EPOCH).days * _DAY, ((picked[1] - _EPOCH).days + 1) * _DAY - 1


def _span(label: str, low: float, high: float, key: dict[str, Any], **options: Any) -> tuple[float, float] | None:
    picked = st.slider(label, low, high, (low, high), format="%g", **options, **key) if low < high else (low, high)
    return None if picked == (low, high) else picked


def _by_columns(atlas: Atlas, key: Callable[[str], dict[str, Any]]) -> dict[str, Any]:
    values: dict[str, list[str]] = {}
    ranges: dict[str, tuple[float, float]] = {}
    for name in st.multiselect("Your columns", list(atlas.columns), placeholder="Choose", **key("columns")):
        field, own = atlas.column(name), key(f"column_{list(atlas.columns).index(name)}")
        st.text(name)  # A label would be read as Markdown.
        if field.is_continuous and field.numbers is not None and atlas.columns[name] not in ("group_key", "speaker"):
            ends = float(np.nanmin(field.numbers)), float(np.nanmax(field.numbers))
            step = 1.0 if not np.nansum(field.numbers % 1) else (ends[1] - ends[0]) / 100
            span = (
                _dates(field.numbers, own)
                if field.is_dates
                else _span("Range", *ends, own, step=step, label_visibility="collapsed")
            )
            ranges |= {name: span} if span else {}
        else:
            offered = [field.values[code] for code in field.commonest()[:MOST_OFFERED]]
            picked = st.multiselect(
                "Values", offered, placeholder="Any", accept_new_options=True, label_visibility="collapsed", **own
            )
            values |= {name: picked} if picked else {}
    return {"columns": values, "column_ranges": ranges}


def _filters(atlas: Atlas, key: Callable[[str], dict[str, Any]]) -> dict[str, Any]:
    project = atlas.project
    left, right = st.columns(2, gap="large")
    with left:
        spans = {
            name: _span(
                name.capitalize(),
                float(scale.low),
                float(scale.high),
                key(f"{name}_{scale}"),
                step=(scale.high - scale.low) / 80,
            )
            for name, scale in zip(DIMENSIONS, project.scales, strict=True)
        }
        found = {"statuses": st.multiselect("Status", colours.STATUSES, placeholder="Any", **key("statuses"))}
    with right:
        saved = st.selectbox(
            "Saved selection", saved_selections(atlas.database, project), None, placeholder="None", **key("saved")
        )
        if saved is not None and st.button("Delete this saved selection", type="tertiary"):
            forget_saved(atlas.database, project, saved)
            st.rerun()
        return {
            **found,
            "ranges": {name: own for name, own in spans.items() if own},
            "saved": saved,
            **_by_columns(atlas, key),
        }


def choose(atlas: Atlas) -> tuple[Criteria, colours.Colouring]:
    project, own = atlas.project, chosen(atlas.project)
    # Read before the projections are drawn, so that they are drawn once.
    if drawn := ((st.session_state.get(projections_key(project)) or {}).get("event") or {}).get("lasso"):
        own["lassos"] = [*own.get("lassos", ()), Lasso(*PAIRS[drawn[0]], *drawn[1:])]

    def key(name: str) -> dict[str, Any]:
        """A new round of keys clears the filters."""
        return kept(project, f"{own['round']}_{name}")

    places = iter(st.columns([3, 2.6, 3, 3, 1.7], vertical_alignment="bottom"))
    show = next(places).selectbox("Show", SHOWS, format_func=SHOWS.__getitem__, **kept(project, "show"))
    ways = {name: (name, False) for name in colours.OURS} | {f"column: {name}": (name, True) for name in atlas.columns}
    by, is_column = ways[next(places).selectbox("Colour by", ways, **kept(project, "colour"))]
    search = next(places).text_input("Search", placeholder='words, or "a phrase"', max_chars=500, **key("search"))
    emotions = next(places).multiselect(
        "Emotion", [*project.emotions.names, NO_EMOTION], placeholder="Any", **key("emotions")
    )
    with next(places).popover("More", width="stretch"), st.container(width=640):
        more = _filters(atlas, key)
    criteria = Criteria(
        show, lassos=own.get("lassos", ()), emotions=emotions, search=search, like=own.get("like"), **more
    )
    return criteria, colours.colouring(atlas, show, by, is_column=is_column)


def reminders(atlas: Atlas, criteria: Criteria) -> None:
    """Buttons for what narrows the selection out of sight."""
    own = chosen(atlas.project)
    hidden = (
        len([*criteria.ranges, *criteria.columns, *criteria.column_ranges])
        + bool(criteria.statuses)
        + bool(criteria.saved)
    )
    labels = {"lassos": counted(len(criteria.lassos), "lasso"), "like": f"the {criteria.like_count} most alike"}
    for name, label in labels.items():
        if own.get(name):
            st.button(label, icon=":material/close:", on_click=own.pop, args=[name])
    if hidden:
        st.caption(f"{counted(hidden, 'filter')} under More", width="content")
    if hidden or criteria.search or criteria.emotions or criteria.lassos or criteria.like:
        cleared = {"round": own["round"] + 1, "lassos": (), "like": None}
        st.button("Clear all", type="tertiary", on_click=own.update, args=[cleared])
