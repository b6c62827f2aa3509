import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import another, cards, decision, frame, make_project, member, send, sentences
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy.exc import IntegrityError

from affectory.storage.db import jobs, queue, tables
from affectory.workflows import jobs as running
from affectory.workflows import prelabel, review
from affectory.workflows.projects import free_name


def test_a_change_to_any_field_makes_a_rating_corrected():
    project = make_project(sentences(3))
    same, emotion, arousal = cards(project)
    v, a, d = arousal.prelabel.vad
    send(project, decision(same), decision(emotion, emotions=("grief",)), decision(arousal, vad=(v, another(a), d)))
    ratings = frame(layout="ratings").set_index("id").loc[[same.key, emotion.key, arousal.key]]
    assert ratings["kind"].tolist() == ["accepted", "corrected", "corrected"]
    assert ratings["changed"].tolist() == [[], ["emotions"], ["arousal"]]
    assert ratings["shown_arousal"].iloc[2] == a
    assert ratings["shown_emotions"].iloc[1] == list(emotion.prelabel.emotions)
    assert ratings["model_name"].tolist() == [project.version.name] * 3
    accepted = frame().set_index("id").loc[same.key]
    assert accepted["valence"] == round(accepted["model_valence"])


def test_viewing_stores_nothing_and_an_item_with_no_prelabel_is_rated_blind():
    project = make_project(["One"], prelabel=False)
    (card,) = cards(project)
    assert (card.prelabel, frame()["status"][0]) == (None, "unreviewed")
    send(project, decision(card, vad=(1, 5, 9)))
    assert frame()[["status", "n_blind", "emotion_status"]].to_numpy().tolist() == [["rated", 1, "no emotion"]]


@given(st.lists(st.sampled_from(["rate", "skip", "flag", "undo"]), min_size=1, max_size=8), st.randoms())
def test_the_outcome_is_the_same_in_whatever_order_and_however_often_decisions_arrive(database, actions, shuffler):
    project = make_project(["One"], free_name(database, "study"), prelabel=False)
    (card,) = cards(project)
    sent, in_force = [], []
    for number, action in enumerate(actions, 1):
        if action != "undo":
            in_force.append(decision(card, action, **({"vad": (number, 5, 5)} if action == "rate" else {})))
            sent.append(in_force[-1])
        elif in_force:
            sent.append(decision(card, "undo", undoes=in_force.pop().uid))
    for own in shuffler.sample(sent * 2, len(sent) * 2):
        send(project, own)
    ratings = [own for own in in_force if own.action == "rate"]
    settled = [own.action for own in in_force if own.action != "skip"]
    assert frame(project.name, "ratings")["valence"].tolist() == [own.vad[0] for own in ratings[-1:]]
    assert (
        frame(project.name)["status"][0]
        == {"rate": "rated", "flag": "flagged", "": "unreviewed"}["".join(settled[-1:])]
    )
    assert len(cards(project)) == (not in_force)
    assert len(cards(project, skipped=True)) == (bool(in_force) and not settled)


def test_an_unsound_decision_is_refused_and_the_rest_are_stored(database):
    project, other = make_project(sentences(1)), make_project(["Elsewhere"], "other")
    (card,) = cards(project)
    unsound = [
        decision(card, vad=(0, 5, 5)),
        decision(card, vad=(None, None, None)),
        decision(card, emotions=("glee",)),
        decision(card, scales="1..5"),
        decision(cards(other)[0]),
    ]
    assert set(review.save(database, member(project), [decision(card), *unsound])) == {own.uid for own in unsound}
    assert (frame()["status"][0], frame("other")["status"][0]) == ("accepted", "unreviewed")


def test_decisions_cannot_be_rewritten(database):
    project = make_project(sentences(1))
    send(project, decision(cards(project)[0]))
    with pytest.raises(IntegrityError, match="append-only"), database.writing() as connection:
        connection.execute(tables.decisions.update().values(valence=1))


def test_eight_annotators_save_at_once_and_never_get_the_same_item():
    project = make_project(sentences(480), prelabel=False)

    def work(user):
        for card in cards(project, user)[:50]:
            send(project, decision(card, vad=(5, 5, 5)), user=user)

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(work, "abcdefgh"))
    ratings = frame(layout="ratings")
    assert (len(ratings), ratings["id"].nunique(), set(ratings["annotator"].value_counts())) == (400, 400, {50})


def test_an_abandoned_item_comes_back_and_a_finished_one_does_not(monkeypatch):
    project = make_project(sentences(2), prelabel=False)
    finished, abandoned = cards(project, "ann")
    send(project, decision(finished, vad=(5, 5, 5)), user="ann")
    assert cards(project, "bob") == []
    later = time.time() + queue.RESERVED_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert cards(project, "bob") == [abandoned]


def test_prelabelling_follows_the_queue_and_goes_on_after_an_interruption(database):
    project = make_project(sentences(150), prelabel=False)
    order = [card.item for card in cards(project)]
    prelabel.start_prelabelling(database, project)
    assert cards(project) == []

    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        running.run_free_job(database, "prelabel", "cpu", interrupt)
    ready = cards(project)
    assert [card.item for card in ready] == order[:32]
    assert all(card.prelabel for card in ready)
    job = running.finish(database, project, "prelabel", "cpu", lambda *_: None)
    assert (job.state, job.done, job.total, job.device[:3]) == ("done", 150, 150, "CPU")
    with database.reading() as connection:
        stored = connection.execute(tables.encodings.select()).all()
    assert (len(stored), len(stored[0].embedding), len(stored[0].outputs)) == (150, 384 * 2, 31 * 4)


def test_a_cancelled_job_stops(database):
    project = make_project(sentences(150), prelabel=False)
    prelabel.start_prelabelling(database, project)
    job = running.finish(database, project, "prelabel", "cpu", lambda *_: running.cancel(database, project, "prelabel"))
    assert (job.state, prelabel.coverage(database, project).unlabelled) == ("cancelled", 150 - 32)


def test_a_job_whose_lease_ran_out_goes_to_another_worker_and_the_first_cannot_report(database):
    project = make_project(sentences(1), prelabel=False)
    prelabel.start_prelabelling(database, project)
    with database.writing() as connection:
        first = jobs.claim_job(connection, "prelabel")
        assert jobs.claim_job(connection, "prelabel") is None
        jobs.report(connection, first, lease_until=0)
        assert jobs.claim_job(connection, "prelabel").id == first.id
        assert not jobs.report(connection, first)
