"""The statistics against published examples and NLTK, and the report as a lead gets it."""

import itertools
import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import cards, decision, frame, make_project, send, sentences, set_up
from hypothesis import assume, given
from hypothesis import strategies as st
from nltk.metrics import agreement as nltk_agreement
from nltk.metrics import interval_distance, masi_distance

import affectory
from affectory.core import agreement
from affectory.core.resampling import estimate

N = None
# Krippendorff 2011, "Computing Krippendorff's Alpha-Reliability": four observers, with missing data.
KRIPPENDORFF = [
    [1, 2, 3, 3, 2, 1, 4, 1, 2, N, N, N],
    [1, 2, 3, 3, 2, 2, 4, 1, 2, 5, N, 3],
    [N, 3, 3, 3, 2, 3, 4, 2, 2, 5, 1, N],
    [1, 2, 3, 3, 2, 4, 4, 1, 2, 5, 1, N],
]
# Shrout & Fleiss 1979, Table 2: four judges of six targets.
SHROUT_FLEISS = [[9, 6, 8, 7, 10, 6], [2, 1, 4, 1, 5, 2], [5, 3, 6, 2, 6, 4], [8, 2, 8, 6, 9, 7]]


def report_of(by_rater, column="valence", name="study", **options):
    rows = [
        {"id": item, "text": f"Text {item}", "annotator": f"rater {rater}", column: value, "writer": item // 20}
        for rater, values in enumerate(by_rater)
        for item, value in enumerate(values)
    ]
    make_project(pd.DataFrame(rows), name, ratings=True, prelabel=False, **options)
    return affectory.open_project(name).agreement()


def flat(units):
    return np.repeat(np.arange(len(units)), [len(own) for own in units]), list(itertools.chain(*units))


def value_of(statistic, units):
    return [own.value for own in estimate(statistic, np.arange(len(units)))]


def nltk_alpha(units, distance):
    data = [(rater, item, value) for item, own in enumerate(units) for rater, value in enumerate(own)]
    return nltk_agreement.AnnotationTask(data, distance).alpha()


def test_krippendorffs_example(cli):
    report = report_of(KRIPPENDORFF)
    assert json.loads(cli("agreement", "--project", "study", "--json").stdout) == report
    assert (round(report["valence"]["alpha"], 3), report["valence"]["n_items"]) == (0.849, 11)
    assert report["blind"]["valence"] == report["valence"]
    assert report["assisted"]["valence"]["alpha"] is report["arousal"]["alpha"] is None
    assert "0.85 (" in cli("agreement", "--project", "study").stdout


def test_masi_on_single_labels_is_krippendorffs_nominal_alpha():
    named = [[value and "abcde"[value - 1] for value in own] for own in KRIPPENDORFF]
    assert round(report_of(named, "emotions", emotions="a,b,c,d,e")["emotions"]["alpha"], 3) == 0.743


def test_shrout_and_fleiss_example():
    figures = report_of(SHROUT_FLEISS, scale="1..10")["valence"]
    assert [round(figures[name], 2) for name in ("icc_1", "icc_k", "icc_2_1", "icc_2_k")] == [0.17, 0.44, 0.29, 0.62]


def units_of(values):
    return st.lists(st.lists(values, min_size=2, max_size=5), min_size=3, max_size=8)


@given(units_of(st.integers(1, 9)))
def test_interval_alpha_is_nltks(units):
    items, values = flat(units)
    assume(len(set(values)) > 1)
    (ours,) = value_of(agreement.interval_alpha(items, np.array(values, float)), units)
    assert ours == pytest.approx(nltk_alpha(units, interval_distance), abs=1e-9)


@given(units_of(st.frozensets(st.sampled_from("abcd"))))
def test_masi_alpha_is_nltks_with_no_emotion_as_a_label(units):
    items, sets = flat(units)
    assume(len(set(sets)) > 1)
    labelled = [[own or frozenset(["none"]) for own in unit] for unit in units]
    assert value_of(agreement.masi_alpha(items, sets), units) == [
        pytest.approx(nltk_alpha(labelled, masi_distance), abs=1e-9)
    ]


def test_split_half_is_what_many_random_splits_give():
    random = np.random.default_rng(0)
    units = [random.normal(random.normal(), 1.5, random.integers(2, 8)) for _ in range(300)]
    splits = (
        [[half.mean() for half in np.array_split(random.permutation(own), 2)] for own in units] for _ in range(100)
    )
    r = np.mean([np.corrcoef(np.vstack([halves, np.fliplr(halves)]).T)[0, 1] for halves in splits])
    items, values = flat(units)
    assert value_of(agreement.split_half(items, np.array(values)), units) == pytest.approx(
        [r, 2 * r / (1 + r)], abs=0.01
    )


def test_intervals_cover_the_true_alpha_about_as_often_as_they_say():
    random, items = np.random.default_rng(0), np.repeat(np.arange(100), 3)
    samples = (random.normal(size=100)[items] + random.normal(size=300) for _ in range(200))
    found = [estimate(agreement.interval_alpha(items, own), np.arange(100))[0] for own in samples]
    assert 0.89 <= np.mean([own.low < 0.5 < own.high for own in found]) <= 0.99


def test_intervals_go_by_group():
    random = np.random.default_rng(0)
    ratings = np.repeat(random.uniform(3, 7, 8), 20) + random.uniform(-2, 2, (2, 160))
    alone, grouped = (
        np.ptp(report_of(ratings, name=str(column), group_column=column)["valence"]["alpha_interval"])
        for column in (None, "writer")
    )
    assert grouped > 1.5 * alone


def test_too_little_data_and_ratings_that_never_vary_are_said_in_words(cli):
    assert "Too little data: 3 items" in report_of([[1, 5, 9], [1, 5, 9]])["valence"]["note"]
    assert "1.00" not in cli("agreement", "--project", "study").stdout
    same = report_of([[0.1] * 9] * 3, name="same", scale="0..1")["valence"]
    assert (same["alpha"], same["icc_1"], same["split_half"]) == (None, None, None)
    assert "do not vary" in same["note"]
    make_project(sentences(1), "unrated", prelabel=False)
    assert "0 ratings" in cli("agreement", "--project", "unrated").stdout


def test_offset_and_spread_against_the_others():
    truth = np.tile([3, 4, 5, 6, 7], 4)
    people = report_of([truth, truth, truth + 2, 5 + (truth - 5) / 2])["annotators"]
    high, narrow = (people[f"rater {number}"]["against_others"]["valence"] for number in (2, 3))
    others = np.concatenate([truth, truth, truth + 2])
    assert (high["offset"], high["n_items"]) == (pytest.approx(2), 20)
    assert narrow["spread"] == pytest.approx(truth.std() / 2 / others.std())


def test_blind_and_assisted_ratings_are_apart_and_the_pull_is_their_difference():
    demo = pd.read_csv(Path(affectory.__file__).parent / "pages/demo.csv")["text"][:60]
    project = make_project(demo, study={"raters": 2, "blind": 50})
    random, distances = np.random.default_rng(0), []
    model = frame().set_index("text")["model_valence"]
    for user in ("ann", "bob"):
        for card in cards(project, user):
            guess = {} if card.prelabel else {"vad": tuple(random.integers(1, 10, 3).tolist())}
            send(project, decision(card, **guess), user=user)
            distances += [abs(guess["vad"][0] - round(model[card.text]))] if guess else []
    report = affectory.open_project("study").agreement()
    assert report["assisted"]["valence"]["alpha"] == 1 > 0.7 > report["blind"]["valence"]["alpha"]
    assert report["blind"]["valence"]["n_items"] + report["assisted"]["valence"]["n_items"] == 60
    pull = report["pull"]["valence"]
    assert (pull["assisted"], pull["pull"]) == (0, pytest.approx(np.mean(distances), abs=0.05))
    assert (report["annotators"]["ann"]["share_accepted"], report["annotators"]["ann"]["median_seconds"]) == (1, 1.5)


def test_reference_ratings_score_people_and_the_model_and_stay_out_of_verdicts(cli):
    gold = pd.DataFrame({"text": sentences(8), "valence": range(1, 9), "emotions": "joy"})
    project = make_project(gold, reference=True)
    assert set(frame()["status"]) == {"unreviewed"}
    assert "valence" not in [column.name for column in project.columns]
    for card in cards(project, "ann"):
        value = gold.set_index("text")["valence"][card.text] + 1
        send(project, decision(card, vad=(int(value), 5, 5), emotions=("joy", "love")), user="ann")
    rows, report = frame(), affectory.open_project("study").agreement()
    assert (rows["valence"].tolist(), set(rows["n_ratings"]), len(frame(layout="ratings"))) == ([*range(2, 10)], {1}, 8)
    scores = report["annotators"]["ann"]["against_reference"]
    assert [scores["valence"][name] for name in ("error", "bias", "r")] == pytest.approx([1, 1, 1])
    assert scores["emotions"]["f1"] == pytest.approx(2 / 3)
    error = (rows["model_valence"] - gold["valence"]).abs().mean()
    assert report["model_against_reference"]["valence"]["error"] == pytest.approx(error, abs=0.001)
    assert report["valence"]["n_items"] == 0

    cli("export", "--project", "study", "--layout", "references", "-o", "gold.csv")
    for name in ("study", "copy"):
        cli("import", "gold.csv", "--project", name, "--ratings", "--no-prelabel")
        assert frame(name, "references")["valence"].tolist() == gold["valence"].tolist()
    assert set(frame("copy")["status"]) == {"unreviewed"}


def test_emobanks_single_ratings(corpora):
    single = pd.read_csv(Path(os.environ["AFFECTORY_DATA"]) / "emobank/individual_reader_ratings.csv")
    single = single.rename(columns={"V": "valence", "A": "arousal", "D": "dominance"}).assign(text=single["id"])
    make_project(single, ratings=True, scale="1..5", prelabel=False, any_language=True)
    report = affectory.open_project("study").agreement()
    for name in ("valence", "arousal", "dominance"):
        units = [own for own in single.groupby("id")[name].agg(list) if len(own) > 1]
        assert report[name]["n_items"] == len(units)
        assert report[name]["alpha"] == pytest.approx(nltk_alpha(units, interval_distance))
        assert report[name]["icc_1"] == pytest.approx(report[name]["alpha"], abs=0.001)
        assert 0.005 < np.ptp(report[name]["alpha_interval"]) < 0.04


def test_vaders_single_ratings(corpora):
    table = pd.read_csv(Path(os.environ["AFFECTORY_DATA"]) / "vader/editorials.csv", keep_default_na=False)[:600]
    units = [[int(own) for own in written.split()] for written in table["ratings"]]
    make_project(
        table[["id", "text"]].assign(valence=units).explode("valence"), ratings=True, scale="-4..4", prelabel=False
    )
    set_up(dimensions="valence")
    report = affectory.open_project("study").agreement()
    assert report["valence"]["alpha"] == pytest.approx(nltk_alpha(units, interval_distance))
    assert report["valence"]["split_half"] == pytest.approx(report["valence"]["icc_k"], abs=0.01)
    assert "arousal" not in report
