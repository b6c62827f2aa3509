"""What the lead does with ratings: setting them aside, and adjudicating."""

from pathlib import Path

import pandas as pd
import pytest
from helpers import cards, decision, frame, make_project, member, read_jsonl, send, sentences, set_up

import affectory
from affectory.workflows import adjudication, review
from affectory.workflows.ratings_in import microseconds

PILOT = microseconds("2026-03-01T23:30")


@pytest.fixture
def study():
    """Ann rated everything 2, in a pilot round. Bob rated everything 4."""
    project = make_project(pd.DataFrame({"id": list("abcdef"), "text": sentences(6)}), study={"raters": 2})
    send(project, *(decision(card, vad=(2, 2, 2), sequence=PILOT) for card in cards(project, "Ann")), user="Ann")
    send(project, *(decision(card, vad=(4, 4, 4)) for card in cards(project, "Bob")), user="Bob")
    return project


def state():
    return frame().astype(str).to_dict(), affectory.open_project("study").agreement()


def test_an_annotator_who_is_set_aside_leaves_everything_until_that_is_taken_back(cli, database, study):
    before = state()
    cli("exclude", "--project", "study", "--annotator", "Ann", "--reason", "ann clicked at random")
    assert (set(frame()["valence"]), set(frame(layout="ratings")["annotator"])) == ({4}, {"Bob"})
    report = affectory.open_project("study").agreement()
    assert (report["valence"]["n_items"], report["n_set_aside"], list(report["annotators"])) == (0, 6, ["Bob"])
    assert review.deal(database, member(study, "Ann"), [], skipped=False).paused
    assert (len(cards(study, "Cy")), cards(study, "Bob")) == (6, [])

    cli("export", "--project", "study", "--layout", "training", "-o", "set", "--anonymise")
    datasheet = Path("set/datasheet.md").read_text()
    assert "| All ratings by annotator_1 | 6 | annotator_1 clicked at random |" in datasheet
    assert "Ann " not in datasheet
    cli("backup", "-o", "kept.zip", "--project", "study")
    cli("restore", "kept.zip", "--as", "copy")

    for name in ("study", "copy"):
        number = cli("exclude", "--project", name).stdout.splitlines()[1].split()[0]
        assert set(frame(name)["valence"]) == {4}
        cli("exclude", "--project", name, "--undo", number)
        assert set(frame(name)["valence"]) == {3}
    assert (state(), cards(study, "Cy")) == (before, [])


def test_the_items_of_a_pilot_round_come_back_fresh_also_to_those_who_rated_them(study):
    project = affectory.open_project("study")
    assert project.exclude("Before the pilot", until="2026-02-28") and set(frame()["valence"]) == {3}
    pilot = project.exclude("Pilot", since="2026-03-01", until="2026-03-01")
    again = cards(study, "Ann")
    assert [card.decisions for card in again] == [[]] * 6
    send(study, decision(again[0], vad=(6, 6, 6)), user="Ann")
    assert sorted(frame()["valence"]) == [4] * 5 + [5]
    project.take_back(pilot)
    assert sorted(frame()["valence"]) == [3] * 5 + [5]


def test_a_late_rating_from_a_period_that_is_set_aside_does_not_count(study):
    affectory.open_project("study").exclude("Pilot", until="2026-03-01")
    send(study, decision(cards(study, "Cy")[0], vad=(9, 9, 9), sequence=PILOT), user="Cy")
    assert set(frame()["valence"]) == {4}


def test_one_rating_is_set_aside_and_its_item_goes_to_someone_else(cli, study):
    assert "Name the annotator" in cli.refusal("exclude", "--project", "study", "--item", "c", "--reason", "Slip")
    cli("exclude", "--project", "study", "--item", "c", "--annotator", "Bob", "--reason", "Slip")
    assert frame()["valence"].tolist() == [3, 3, 2, 3, 3, 3]
    assert (cards(study, "Bob"), [card.key for card in cards(study)]) == ([], ["c"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--annotator", "Ann"], "Give a reason"),
        (["--reason", "x"], "Name an annotator"),
        (["--reason", "x", "--annotator", "Zoe"], "Nobody called"),
        (["--reason", "x", "--since", "1/3/2026"], "not a time"),
        (["--reason", "x", "--since", "2026-03-02", "--until", "2026-03-01T10:00"], "begin before"),
        (["--reason", "x", "--item", "zz"], "Check the id"),
        (["--undo", "7"], "no exclusion 7"),
    ],
)
def test_an_unclear_exclusion_is_refused(cli, study, options, cause):
    assert cause in cli.refusal("exclude", "--project", "study", *options)
    assert len(frame(layout="ratings")) == 12


def test_flagged_items_come_first_then_the_furthest_apart_and_the_ratings_stay(database):
    values = {"near": (5, 6), "far": (1, 9), "apart": (3, 6), "flagged": (5, None)}
    project = make_project(pd.DataFrame({"id": list(values), "text": list(values)}), study={"raters": 2})
    for turn, user in enumerate(("ann", "bob")):
        for card in cards(project, user):
            value = values[card.text][turn]
            send(
                project, decision(card, vad=(value, 5, 5)) if value else decision(card, "flag", note="Spam"), user=user
            )
    ratings, lead = frame(layout="ratings"), member(project)
    flagged, far, apart = adjudication.deal_disputes(database, lead, []).cards
    assert (flagged.key, far.key, apart.key, far.prelabel) == ("flagged", "far", "apart", None)
    assert [(own.annotator, own.vad, own.flag) for own in flagged.opinions] == [
        ("ann", (5, 5, 5), None),
        ("bob", None, "Spam"),
    ]

    settling = decision(far, "adjudicate", vad=(8, 4, 4), emotions=("joy",))
    assert "Only a lead" in review.save(database, member(project, "ann"), [settling])[settling.uid]
    send(project, settling, decision(flagged, "adjudicate"))
    rows = frame(fill=True).set_index("id")
    assert rows.loc["far", ["status", "valence", "emotions", "n_ratings"]].tolist() == ["adjudicated", 8, ["joy"], 2]
    assert (rows["status"]["flagged"], pd.isna(rows["valence"]["flagged"])) == ("adjudicated", True)
    pd.testing.assert_frame_equal(frame(layout="ratings"), ratings)
    assert adjudication.standing_of_disputes(database, lead) == review.Standing(3, 2)
    assert review.open_review(database, lead, None).history == []
    send(project, decision(far, "undo", undoes=settling.uid))
    assert [card.key for card in adjudication.deal_disputes(database, lead, []).cards] == ["far", "apart"]


def test_exports_give_the_votes_and_tell_the_empty_cases_apart(cli):
    ballots = {"named": ["joy", "joy|love", "fear"], "none": ["", "", "joy"], "split": ["joy", "fear", "love"]}
    rows = [{"id": key, "text": key, "valence": 5, "emotions": own} for key, three in ballots.items() for own in three]
    make_project(
        pd.DataFrame([*rows, {"id": "left", "text": "left"}]), ratings=True, prelabel=False, emotions="joy,love,fear"
    )
    assert frame()["emotion_status"].tolist() == ["named", "no emotion", "no agreement", "not rated"]
    assert frame().loc[0, ["emotions", "emotion_votes"]].tolist() == [["joy"], ["joy:2/3", "love:1/3", "fear:1/3"]]
    cli("export", "--project", "study", "--layout", "training", "-o", "set")
    written = {row["id"]: row for path in Path("set").glob("*.jsonl") for row in read_jsonl(path)}
    assert (written["named"]["emotion_votes"], written["split"]["emotion_status"]) == ([2, 1, 1], "no agreement")
    for threshold, emotions in {33: ["joy", "love", "fear"], 67: ["joy"], 100: []}.items():
        set_up(vote_threshold=threshold)
        assert frame()["emotions"][0] == emotions
