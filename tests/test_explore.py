"""Selections, statistics and charts, against plain pandas and brute force."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import cards, decision, frame, make_project, member, read_csv, send, sentences, set_up
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial import Delaunay
from scipy.spatial.distance import pdist

import affectory
from affectory.values import DIMENSIONS, EMOTION_SETS
from affectory.workflows import review
from affectory.workflows.explore import colours, groups, one_text, selection, space
from affectory.workflows.explore.atlas import open_atlas
from affectory.workflows.explore.selection import Criteria, Lasso, Selection
from affectory.workflows.explore.texts import HELD_BACK, item_table
from affectory.workflows.explore.trends import trend_chart
from affectory.workflows.label import load_labeller

DEMO = pd.read_csv(Path(affectory.__file__).parent / "pages/demo.csv")["text"]


@pytest.fixture
def study():
    table = pd.DataFrame({"id": range(60), "text": DEMO[:60], "site": list("abc") * 20, "age": range(20, 80)})
    make_project(table[:20].assign(valence=[2, 8] * 10, arousal=5, dominance=5, emotions="grief"), ratings=True)
    return make_project(table)


def keys(database, project, **criteria):
    return Selection(open_atlas(database, project), Criteria(**criteria)).keys()


def test_every_filter_selects_what_pandas_does_on_the_export(database, study):
    rows = frame()
    shown = rows["valence"].fillna(rows["model_valence"])
    cases = [
        ({"ranges": {"valence": (2, 5)}}, shown.between(2, 5)),
        ({"ranges": {"valence": (2, 5)}, "show": "prelabels"}, rows["model_valence"].between(2, 5)),
        ({"show": "verdicts", "ranges": {"valence": (5, 9)}}, rows["valence"] == 8),
        (
            {"emotions": ["joy", "fear"], "show": "prelabels"},
            rows["model_emotions"].map({"joy", "fear"}.intersection).map(bool),
        ),
        (
            {"statuses": ["unreviewed"], "columns": {"site": ["a", "c"]}},
            (rows["status"] == "unreviewed") & (rows["site"] != "b"),
        ),
        ({"column_ranges": {"age": (30, 41.5)}}, rows["age"].between(30, 41.5)),
        ({"search": "THE and"}, rows["text"].str.lower().map(lambda text: "the" in text and "and" in text)),
    ]
    for criteria, expected in cases:
        assert 0 < expected.sum() < len(rows)
        assert keys(database, study, **criteria) == rows["id"][expected].tolist()


def test_a_search_takes_its_words_as_text_in_any_letter_case(database):
    texts = ["ÉCOLE fermée", "100% sure", "100 sure", "snake_case", "snakes case", "it's so good", "so it's good"]
    project = make_project(pd.DataFrame({"id": texts, "text": texts}), prelabel=False)
    for search, found in {
        "école": [0],
        "100%": [1],
        "e_c": [3],
        '"so good"': [5],
        "good it's": [5, 6],
        "' OR 1": [],
    }.items():
        assert keys(database, project, search=search) == [texts[i] for i in found]


@given(st.integers(0, 1000))
def test_a_lasso_holds_the_points_inside_its_polygon(seed):
    random = np.random.default_rng(seed)
    angles, vad = np.sort(random.uniform(0, 2 * np.pi, 7)), random.uniform(-1, 1, (300, 3))
    corners = np.column_stack([np.cos(angles), np.sin(angles)])
    assert (Lasso(0, 2, *corners.T).holds(vad) == (Delaunay(corners).find_simplex(vad[:, [0, 2]]) >= 0)).all()


def test_the_atlas_follows_ratings_undoing_exclusions_and_imports(database, study):
    def rated():
        found = keys(database, study, show="verdicts")
        assert found == frame(only="reviewed")["id"].tolist()
        return len(found)

    assert rated() == 20
    card = cards(study, "ann")[0]
    send(study, made := decision(card), decision(cards(study, "ann")[1]), user="ann")
    assert rated() == 22
    send(study, decision(card, "undo", undoes=made.uid), user="ann")
    assert rated() == 21
    affectory.open_project("study").exclude("pilot", annotator="ann")
    assert rated() == 20
    make_project(["Elsewhere"], "other")
    make_project(pd.DataFrame({"id": ["new"], "text": ["One more"], "valence": [3], "site": ["z"]}), ratings=True)
    assert (rated(), keys(database, study, columns={"site": ["z"]})) == (21, ["new"])


def test_similar_texts_are_those_of_a_brute_force_search(database, study):
    embeddings = load_labeller(None, "cpu").encode(DEMO[:60].tolist()).embeddings.astype(np.float16).astype(float)
    centred = embeddings - embeddings.mean(0)
    expected = np.argsort(-centred @ centred[7] / np.linalg.norm(centred, axis=1))[:10]
    assert keys(database, study, like=open_atlas(database, study).ids[7], like_count=10) == list(map(str, expected))


def test_nothing_gives_away_the_text_of_a_blind_item_that_awaits_a_rating(database, study):
    project = set_up(blind=100)
    atlas, waiting = open_atlas(database, project), DEMO[20:60].tolist()
    everything = Selection(atlas, Criteria())
    assert (len(everything.drawn), atlas.count_held_back()) == (60, 40)
    assert set(item_table(atlas, "both", everything.rows[20:])["text"]) == {HELD_BACK}
    assert max(map(int, keys(database, project, search="e") + keys(database, project, like=atlas.ids[0]))) < 20
    hovers = " ".join(own for trace in affectory.open_project("study").plot().data for own in trace.hovertext)
    assert not any(text[:25] in hovers for text in waiting)
    assert everything.send_to_review(1) == len(review.deal_selection(database, member(project), [], 0).cards) == 20


def test_a_sample_is_drawn_and_said_while_counts_cover_all(database, study, monkeypatch):
    monkeypatch.setattr(selection.sample_of, "__defaults__", (30, 25))
    chosen = Selection(atlas := open_atlas(database, study), Criteria())
    chart = space.space_chart(chosen, colours.colouring(atlas, "both", "status", is_column=False))
    assert sum(len(trace["x"]) for trace in chart.data) == 25
    assert "A random 25 of 60" in chart.layout["title"]["text"]
    assert len(chart.numbers()["id"]) == 60
    counts = pd.DataFrame(space.histograms_chart(chosen).numbers()).groupby(["dimension", "whose"])["items"].sum()
    assert counts["arousal"].to_dict() == {"model": 40, "people": 20}


def test_a_selection_is_saved_exported_restored_and_put_first(cli, database, study):
    chosen = Selection(open_atlas(database, study), Criteria(columns={"site": ["b"]}))
    chosen.save("site b")
    with pytest.raises(affectory.AffectoryError, match="already"):
        chosen.save("site b")
    cli("backup", "--project", "study", "-o", "one.zip")
    cli("restore", "one.zip", "--as", "copy")
    cli("export", "--project", "copy", "--selection", "site b", "-o", "b.csv")
    assert [row["id"] for row in read_csv("b.csv")] == chosen.keys() == keys(database, study, saved="site b")
    assert "site b" in cli.refusal("export", "--project", "study", "--selection", "site c", "-o", "c.csv")

    assert chosen.put_first() == 13
    dealt = [int(card.key) for card in cards(study)]
    assert (sorted(dealt[:13]), len(dealt)) == (list(range(22, 60, 3)), 40)


def test_groups_get_their_means_effect_sizes_and_intervals_by_group(database):
    random = np.random.default_rng(0)
    writers = np.repeat(np.arange(40), 10)
    table = pd.DataFrame({"text": sentences(400), "writer": writers, "arm": np.where(writers < 20, "x", "y")})
    table["valence"] = (4 + (writers >= 20) + random.normal(0, 0.8, 40)[writers] + random.normal(0, 0.3, 400)).clip(
        1, 9
    )
    table["emotions"] = np.where(np.arange(400) < 50, "joy|fear", "fear")
    x, y = (own["valence"] for _, own in table.groupby("arm"))

    def compared(name, column, **options):
        project = make_project(table, name, ratings=True, prelabel=False, **options)
        return groups.compare(Selection(open_atlas(database, project), Criteria()), column, "verdicts")

    by_item, by_group = compared("loose", "arm"), compared("grouped", "arm", group_column="writer")
    for own in (by_item, by_group):
        assert own.means[:, 0, 0] == pytest.approx([x.mean(), y.mean()])
        assert own.effects[1, 0, 0] == pytest.approx(stats.ttest_ind(y, x).statistic / 10 * (1 - 3 / 1591))
    assert np.ptp(by_item.means[0, 0, 1:]) == pytest.approx(2 * 1.96 * x.sem(), rel=0.15)
    assert np.ptp(by_group.means[0, 0, 1:]) == pytest.approx(2 * 1.96 * x.groupby(writers[:200]).mean().sem(), rel=0.15)
    assert by_group.shares[:, by_group.emotions.index("joy")].tolist() == [0.25, 0]
    assert (
        groups.means_chart(by_group).layout["title"]["text"] == "People's verdicts: means, with 95% intervals by group"
    )
    paired = groups.compare(Selection(open_atlas(database, set_up("loose")), Criteria()), "writer", "verdicts", "0")
    assert paired.effects[0, 0, 0] == pytest.approx(0)
    assert (
        np.sign(paired.effects[1:, 0, 0]).tolist() == np.sign(paired.means[1:, 0, 0] - paired.means[0, 0, 0]).tolist()
    )
    each = compared("grouped", "writer", group_column="writer")
    assert (each.by_group, each.left_out, each.labels[:3]) == (False, 10, ["0", "1", "2"])


def test_a_trend_follows_each_writer_along_the_dates(database):
    days = ["2027-01-03", "2027-01-01", "2027-01-01", "NA", *["2027-02-01"] * 16]
    table = pd.DataFrame(
        {"text": sentences(20), "who": list("aaaa" + "b" * 16), "day": days, "valence": [9, 1, 3] + [5] * 17}
    )
    chosen = Selection(open_atlas(database, make_project(table, ratings=True, prelabel=False)), Criteria())
    (line,) = trend_chart(chosen, "day", "verdicts", "who", ["a"]).data
    assert (line["x"], line["y"].tolist()) == (["2027-01-01 00:00:00", "2027-01-03 00:00:00"], [2, 9])
    assert trend_chart(chosen, "day", "prelabels") is None


def test_the_plot_in_a_notebook_shows_each_view_in_each_colouring(study):
    project = affectory.open_project("study")
    for colour in (*colours.OURS, "site", "age"):
        assert sum(len(trace.x) for trace in project.plot(colour=colour).data) == 60
    arrows = project.plot("arrows")
    assert [len(trace.x) for trace in arrows.data] == [20, 20 * 6]
    assert "calm" in str(arrows.layout.scene.annotations)
    with pytest.raises(affectory.AffectoryError, match="site"):
        project.plot(colour="sight")


def test_one_text_is_taken_apart_as_the_model_reads_it():
    analysis = one_text.analyse("I am terrified 😱 of zzxqy. " * 40, None)
    attention, folder = analysis.attention, analysis.settings.folder
    assert attention.words[:4] == ["I", "am", "terrified", "face"]
    assert min(attention.on_words.min(), *attention.on_lexicon, attention.on_markers) > 0
    assert len(attention.on_lexicon) == 3

    analysis = one_text.analyse("I am terrified.", None)
    numbers = pd.DataFrame(one_text.distributions_chart(analysis).numbers())
    readings = load_labeller(None, "cpu").predictor.read(["I am terrified."])
    assert numbers.groupby("dimension", sort=False)["expectation"].first().tolist() == pytest.approx(
        1 + 8 * readings.emd[0], abs=1e-3
    )
    assert all(own["place"].is_monotonic_increasing for _, own in numbers.groupby("dimension"))
    assert one_text.emotions_chart(analysis).numbers()["emotion"][0] == "fear"
    values = pd.DataFrame(one_text.word_values(["Terrified", "zzxqy"], folder.lexicon, analysis.settings.scales))
    assert values[list(DIMENSIONS)].notna().sum(axis=1).tolist() == [3, 0]


# Machado, Oliveira & Fernandes 2009: protanopia, deuteranopia and tritanopia, on linear RGB.
SIGHTS = [
    np.eye(3),
    [[0.152286, 1.052583, -0.204868], [0.114503, 0.786281, 0.099216], [-0.003882, -0.048116, 1.051998]],
    [[0.367322, 0.860646, -0.227968], [0.280085, 0.672501, 0.047413], [-0.011820, 0.042940, 0.968881]],
    [[1.255528, -0.076749, -0.178779], [-0.078411, 0.930809, 0.147602], [0.004733, 0.691367, 0.303900]],
]


@pytest.mark.parametrize("sight", SIGHTS)
def test_colours_stay_apart_for_colour_blind_readers(sight):
    sets = [colours.emotion_colours(own.names).values() for own in EMOTION_SETS.values()]
    for palette in (*sets, colours.PALETTE, (*colours.STEPS, colours.GREY)):
        rgb = np.array([[int(part, 16) / 255 for part in re.findall(r"\w\w", own)] for own in palette])
        seen = (np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4) @ np.transpose(sight)).clip(0, 1)
        xyz = seen @ np.array([[0.4124, 0.2126, 0.0193], [0.3576, 0.7152, 0.1192], [0.1805, 0.0722, 0.9505]])
        x, y, z = np.cbrt(xyz / [0.9505, 1, 1.089]).T
        assert pdist(np.column_stack([116 * y, 500 * (x - y), 200 * (y - z)])).min() > 10
