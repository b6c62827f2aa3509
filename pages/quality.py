"""Quality: agreement, the pull of the pre-labels, the annotators, and reference ratings."""

from collections.abc import Mapping

import streamlit as st

from ..values import counted
from ..workflows.figures import Figures
from ..workflows.interval_plots import interval_figure
from ..workflows.projects import open_database
from ..workflows.quality import Quality, quality
from . import exclusions, state
from .parts import chart, table


def _plot(series: Mapping[str, Mapping[str, Figures]], measure: str, title: str) -> None:
    chart(interval_figure(series, measure, title))


def _agreement(report: Quality) -> None:
    apart = {condition: report.agreement[condition] for condition in ("blind", "assisted")}
    if not any(own.n_items for own in report.agreement["all"].fields.values()):
        st.write("No item has two ratings yet. Agreement needs some that do.")
        state.link_to("setup", "Ask for more ratings per item")
        return
    st.caption("With 95% bootstrap intervals. A pre-label pulls raters together, so report the blind figures.")
    _plot({name: own.fields for name, own in apart.items()}, "alpha", "Krippendorff's alpha")
    table(report.agreement_rows())
    if rows := report.emotion_rows():
        with st.expander("Each emotion"):
            _plot({name: own.each_emotion for name, own in apart.items()}, "alpha", "Alpha of each emotion")
            table(rows)


def _pull(report: Quality) -> None:
    st.caption(
        "How far ratings lie from the model, in scale points, when its pre-label was hidden and when it was shown. "
        "The difference is the pull."
    )
    sides = {
        side: {name: own.only(side, "distance") for name, own in report.pull.items()} for side in ("blind", "assisted")
    }
    _plot(sides, "distance", "Mean distance to the model")
    table(report.pull_rows())


def _annotators(report: Quality) -> None:
    if not report.annotators:
        st.write("No rating has a named annotator.")
        return
    table(report.pace_rows())
    st.caption(
        "Offset: how far above the others someone rates the same items, in scale points. "
        "Spread: their SD over the others', so below 1 is a narrower use of the scale."
    )
    series = {
        dimension: {name: own.against_others[dimension] for name, own in report.annotators.items()}
        for dimension in report.pull
    }
    _plot(series, "offset", "Offset from the others")
    table(report.offset_rows())


def _reference(report: Quality) -> None:
    if rows := report.reference_rows():
        st.caption("Errors are in scale points. Reference ratings never enter a verdict.")
        table(rows)
    else:
        st.write(
            "To score annotators and the model against gold items or self-reports, import those as reference ratings."
        )
        state.link_to("start", "Import a file")


def show() -> None:
    project = state.require_lead("see here how far annotators agree").project
    st.title("Quality")
    with st.spinner("Computing"):
        report = quality(open_database(), project)
    st.caption(f"{counted(report.n_ratings, 'rating')}, and {report.n_set_aside:,} set aside.")
    parts = {
        "Agreement": _agreement,
        "Pull of the pre-labels": _pull,
        "Annotators": _annotators,
        "Reference": _reference,
    }
    *tabs, last = st.tabs([*parts, "Set aside"])
    for tab, part in zip(tabs, parts.values(), strict=True):
        with tab:
            part(report)
    with last:
        exclusions.show(project)
