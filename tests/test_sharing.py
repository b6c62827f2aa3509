"""Several annotators on one queue."""

import time
from collections import Counter

import msgspec
import pandas as pd
import pytest
from helpers import cards, decision, frame, make_account, make_project, member, send, sentences, set_up
from hypothesis import given
from hypothesis import strategies as st

import affectory
from affectory.storage.db import queue
from affectory.workflows import review
from affectory.workflows.explore.atlas import open_atlas
from affectory.workflows.explore.texts import item_text
from affectory.workflows.projects import free_name


def finish(project, user, **values):
    """Rates all that a person is offered, and gives the cards."""
    rated = []
    while dealt := cards(project, user):
        send(project, *(decision(card, **{"vad": (5, 5, 5), **values}) for card in dealt), user=user)
        rated += dealt
    return rated


def test_with_two_ratings_each_the_second_person_gets_every_item_once_and_the_third_none(database):
    project = make_project(sentences(70), study={"raters": 2}, prelabel=False)
    first = finish(project, "ann")
    assert review.standing_of(database, member(project, "ann")) == review.Standing(70, 70)
    assert review.standing_of(database, member(project, "bob")) == review.Standing(70, 0)
    assert sorted(card.item for card in finish(project, "bob")) == sorted(card.item for card in first)
    assert (len(first), cards(project, "ann"), cards(project, "cy")) == (70, [], [])
    set_up(raters=3)
    assert (len(finish(project, "cy")), cards(project, "ann")) == (70, [])


def test_two_people_who_ask_at_once_for_a_small_project_both_get_something():
    project = make_project(sentences(2), prelabel=False)
    make_account("lead")
    for name in ("ann", "bob"):
        make_account(name, project)
    (first,), (second,) = cards(project, "ann"), cards(project, "bob")
    send(project, decision(first, vad=(1, 1, 1)), user="ann")
    send(project, decision(second, vad=(2, 2, 2)), user="bob")
    assert frame()["n_ratings"].tolist() == [1, 1]


STEPS = st.tuples(st.sampled_from("abcd"), st.sampled_from(["deal", "rate", "rate", "skip", "flag"]))


@given(st.lists(STEPS, max_size=25), st.integers(1, 3), st.booleans())
def test_nobody_gets_an_item_twice_and_no_item_goes_out_more_often_than_it_needs(database, steps, raters, grouped):
    texts = pd.DataFrame({"text": sentences(6), "talk": [0, 0, 0, 1, 1, 2]})
    options = {"group_column": "talk" if grouped else None, "prelabel": False}
    project = make_project(texts, free_name(database, "study"), {"raters": raters}, **options)
    hands, seen, out = {user: [] for user in "abcd"}, {user: [] for user in "abcd"}, Counter()

    def take(user, ahead):
        dealt = review.deal(database, member(project, user), [own.item for own in hands[user]], ahead, skipped=False)
        hands[user] += dealt.cards
        seen[user] += [card.item for card in dealt.cards]
        out.update(card.item for card in dealt.cards)
        assert len(seen[user]) == len(set(seen[user]))
        assert max(out.values(), default=0) <= raters

    for user, step in steps:
        if step == "deal":
            take(user, review.CARDS_AHEAD - 2)
        elif hands[user]:
            card = hands[user].pop(0)
            send(project, decision(card, step, **({"vad": (5, 5, 5)} if step == "rate" else {})), user=user)
            out[card.item] -= step == "skip"
    for user in "abcd" * 2 + "xyz":
        finish(project, user)
    rows = frame(project.name)
    assert (rows["n_ratings"] <= raters).all()
    assert (rows["n_ratings"] == raters)[rows["status"] != "flagged"].all()


def test_a_group_that_two_people_hold_is_finished_though_only_some_items_need_both():
    texts = pd.DataFrame({"text": sentences(40), "talk": 1})
    project = make_project(texts, study={"raters": 2, "overlap": 50}, group_column="talk", prelabel=False)
    first, second = cards(project, "ann"), cards(project, "bob")
    assert (finish(project, "bob"), finish(project, "ann")) == (second, first)
    assert [card.text for card in first] == sentences(40)
    assert 0 < len(second) == (frame()["n_ratings"] == 2).sum() < 40


def test_an_undone_rating_comes_back_to_its_annotator_only():
    project = make_project(sentences(3), prelabel=False)
    made = [decision(card, vad=(5, 5, 5)) for card in cards(project, "ann")]
    send(project, *made, user="ann")
    assert cards(project, "ann") == []
    send(project, decision(made[0], "undo", undoes=made[0].uid), user="ann")
    assert (cards(project, "bob"), [card.item for card in cards(project, "ann")]) == ([], [made[0].item])


def test_someone_who_keeps_working_keeps_their_cards_and_a_late_rating_is_stored(monkeypatch):
    project = make_project(sentences(3), prelabel=False)
    first, second, third = cards(project, "ann")
    now = time.time()
    for minutes, card in ((10, first), (20, second)):
        monkeypatch.setattr(time, "time", lambda minutes=minutes: now + minutes * 60)
        assert cards(project, "bob") == []
        send(project, decision(card, vad=(5, 5, 5)), user="ann")
    monkeypatch.setattr(time, "time", lambda: now + 21 * 60 + queue.RESERVED_SECONDS)
    assert finish(project, "bob") == [third]
    send(project, decision(third, vad=(5, 5, 5)), user="ann")
    assert sorted(frame()["n_ratings"]) == [1, 1, 2]


def test_nobody_sees_anothers_answer_or_a_column_that_the_lead_has_not_shown(database):
    texts = pd.DataFrame({"id": ["gold_sad"], "text": ["It rained."], "condition": "induced", "site": "Oslo"})
    project = make_project(texts, study={"raters": 2})
    (before,) = cards(project, "ann")
    send(project, decision(before, vad=(1.25, 2, 3), emotions=("grief",)), user="ann")
    assert cards(project, "bob") == [before]
    assert not any(word in msgspec.json.encode(before) for word in (b"gold_sad", b"induced", b"Oslo"))
    assert review.open_review(database, member(project, "bob"), before.item).asked is None
    assert review.own_ratings(database, member(project, "bob"), "", 0, 9) == []
    set_up(shown_columns="Site,id")
    (after,) = cards(project, "bob")
    assert (after.key, after.columns) == ("gold_sad", [("site", "Oslo")])


@pytest.mark.parametrize("rates_first", [True, False])
def test_all_raters_of_an_item_see_the_same_prelabel_though_the_model_changes(database, rates_first):
    project = make_project(sentences(1), study={"raters": 2})
    (first,) = cards(project, "ann")
    if rates_first:
        send(project, decision(first), user="ann")
    make_project(pd.DataFrame({"text": sentences(30)[1:], "valence": 1}), ratings=True, study={"raters": 1})
    assert "Adapted" in affectory.open_project("study").adapt()
    assert frame()["model_valence"][0] < first.prelabel.vad[0] - 2
    set_up(raters=2, order="file")
    assert cards(project, "bob")[0] == first


def test_a_tenth_is_blind_by_default_with_all_raters_and_no_prelabel_is_sent(database):
    affectory.open_project("study").add(pd.DataFrame({"id": range(1000), "text": "Fine."}))
    project = set_up(raters=2, overlap=0)
    held_back = open_atlas(database, project).count_held_back()
    dealt = finish(project, "ann")
    blind = [card for card in dealt if card.blind]
    assert dealt[0].prelabel
    assert 50 < len(blind) == held_back < 160
    assert all(bool(card.prelabel) == bool(card.words) != card.blind for card in dealt)
    assert item_text(database, project, blind[0].item) is None
    assert review.open_review(database, member(project), blind[0].item).asked is None

    assert sorted(finish(project, "bob"), key=lambda card: card.item) == sorted(blind, key=lambda card: card.item)
    rows = frame()
    assert Counter(zip(rows["n_ratings"], rows["n_blind"], strict=True)) == {
        (2, 2): held_back,
        (1, 0): 1000 - held_back,
    }
    assert item_text(database, project, blind[0].item) == "Fine."
    assert review.open_review(database, member(project), blind[0].item).asked.prelabel


def test_the_queue_can_follow_the_file_also_after_more_imports_and_nobody_loses_their_cards():
    texts = pd.DataFrame({"text": sentences(90), "talk": [None] * 85 + ["a", "b", "a", None, "b"]})
    project = make_project(texts[:87], group_column="talk", prelabel=False)
    held = {card.text for card in cards(project, "ann")}
    set_up(order="file")
    make_project(texts[87:], group_column="talk", prelabel=False)
    in_order = [texts["text"][row] for row in (*range(86), 87, 86, 89, 88)]
    others = [card.text for card in finish(project, "bob")]
    assert held.isdisjoint(others)
    assert sorted(others, key=in_order.index) == others
    assert [card.text for card in finish(project, "ann")] == [text for text in in_order if text not in others]


def test_raising_the_blind_share_withholds_the_prelabels_at_once():
    project = make_project(sentences(5), study={"raters": 2})
    finish(project, "ann")
    set_up(blind=100)
    assert [(card.prelabel, card.blind) for card in cards(project, "bob")] == [(None, True)] * 5


def test_a_dimension_that_is_not_in_use_is_neither_shown_nor_stored():
    project = make_project(sentences(1), study={"dimensions": "valence,arousal"})
    (card,) = cards(project)
    send(project, decision(card))
    assert card.prelabel.vad[2] is None
    assert (frame()["status"][0], frame()["dominance"].isna()[0]) == ("accepted", True)


def test_an_annotator_finds_their_ratings_by_text_or_emotion_in_any_letter_case(database):
    project = make_project(["ÄRGER about 100% of it", "Calm"], prelabel=False, any_language=True)
    for card in cards(project, "ann"):
        send(project, decision(card, vad=(5, 5, 5), emotions=("relief",) * (card.text == "Calm")), user="ann")
    for letters, expected in {"ärger": ["Ä"], "RELIEF": ["C"], "%": ["Ä"], "_": [], "": ["C", "Ä"]}.items():
        assert (
            sorted(text[0] for text, _ in review.own_ratings(database, member(project, "ann"), letters, 0, 9))
            == expected
        )


def test_the_set_up_command_changes_only_what_it_names_and_refuses_nonsense(cli, tmp_path):
    make_project(sentences(1), prelabel=False)
    (tmp_path / "guide.txt").write_bytes("Don’t guess.\r\nRead it all.\r\n".encode("utf-16"))
    cli("setup", "--project", "study", "--guidelines", "guide.txt", "--describe", "Joy=glad", "--perspective", "reader")
    study = msgspec.json.decode(cli("setup", "--project", "study", "--describe", "arousal.low=asleep").stdout)
    assert (study["guidelines"], study["emotion_notes"]) == ("Don’t guess.\nRead it all.", {"joy": "glad"})
    assert (study["perspective"], study["ends"]["arousal.low"]) == ("reader", "asleep")
    for option, value, cause in [
        ("--blind", "101", "0 to 100"),
        ("--blind", "0.1", "could be a fraction"),
        ("--blind", "nan", "0 to 100"),
        ("--raters", "0", "from 1"),
        ("--dimensions", "", "one or more"),
        ("--shown-columns", "age", "no column 'age'"),
        ("--describe", "glee=x", "'glee'"),
    ]:
        assert cause in cli.refusal("setup", "--project", "study", option, value)
