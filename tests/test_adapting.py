"""Adapting, on simulated teams and texts whose true values are known."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from affectory.core.learning.adapting import adapt, conformal_margin, improved, predictions
from affectory.core.learning.evidence import Evidence
from affectory.core.models.adaptation import Adaptation

EMOTIONS = ("joy", "awe")
POINT = 1 / 8


def world(count, seed=0, shift=0.0, hidden=0.0, noise=0.8):
    """Blind ratings of valence. The team's values are the model's, plus `shift` points and what the embedding hides."""
    random = np.random.default_rng(seed)
    embeddings, model = random.normal(size=(count, 12)), random.normal(0.55, 0.1, (count, 3))
    vad = np.full((count, 3), np.nan)
    truth = model[:, 0] + POINT * (shift + hidden * embeddings[:, 0] + random.normal(0, noise, count))
    vad[:, 0] = (truth * 8).round().clip(0, 8) / 8
    rows, nothing = np.arange(count), np.zeros((count, 2))
    unrated = (vad * np.nan, nothing * np.nan, np.zeros(count, bool))
    return Evidence(rows, rows, vad, *unrated, model, nothing, nothing > 0, embeddings)


def error(adaptation, evidence, field=0):
    return np.nanmean(evidence.losses(*predictions(adaptation, evidence, EMOTIONS))[:, field])


def test_25_ratings_remove_most_of_a_two_point_shift_and_leave_the_other_dimensions():
    unseen = world(2000, 99, shift=-2)
    fits = [adapt(world(25, seed, shift=-2), EMOTIONS).adaptation for seed in range(10)]
    before, floor = error(Adaptation(), unseen), error(Adaptation(), world(2000, 99))
    assert np.mean([error(own, unseen) for own in fits]) - floor < (before - floor) / 10
    assert all(own.vad[1:] == (None, None) and own.emotions is None for own in fits)


@pytest.mark.parametrize("count", [10, 25, 200])
def test_a_model_that_is_right_already_is_not_made_worse(count):
    unseen = world(2000, 99)
    errors = [error(adapt(world(count, seed), EMOTIONS).adaptation, unseen) for seed in range(20)]
    assert np.mean(errors) < 1.02 * error(Adaptation(), unseen)


def test_more_ratings_find_what_only_the_embedding_holds():
    unseen = world(2000, 99, hidden=1)
    assert error(adapt(world(300, hidden=1), EMOTIONS).adaptation, unseen) < 0.7 * error(Adaptation(), unseen)


def test_one_writers_habit_is_trusted_less_than_the_same_from_many():
    many = world(25, shift=0.5, noise=0.3)
    one = replace(many, units=many.units * 0)
    offsets = [
        (predictions(adapt(own, EMOTIONS).adaptation, own, EMOTIONS)[0] - own.model_vad).mean() for own in (one, many)
    ]
    assert offsets[0] < offsets[1]


def test_an_emotion_that_the_model_has_never_seen_is_learnt():
    taught, unseen = (replace(own, votes=1.0 * (own.embeddings[:, :2] > 0.5)) for own in (world(200), world(1000, 1)))
    assert (
        error(adapt(taught, EMOTIONS).adaptation, unseen, field=3) < 0.25 < 0.45 < error(Adaptation(), unseen, field=3)
    )


@given(st.integers(0, 60), st.integers(0, 99))
def test_accepted_values_alone_change_nothing(count, seed):
    own = world(count, seed, shift=2)
    accepted = replace(own, shown=own.vad, votes=np.ones((count, 2)), votes_accepted=np.ones(count, bool))
    assert adapt(accepted, EMOTIONS).adaptation == Adaptation()


def study(seed, shift, *, blind=0.0, careless=0.0):
    """Annotators who accept anything within a point. Gives the model's bias, in points, after each 20 ratings."""
    team, unseen = world(400, seed, shift), world(4000, 99, shift)
    random, current, learnt, biases = np.random.default_rng(seed), Adaptation(), 0, []
    for end in range(20, 401, 20):
        rows = np.arange(end - 20, end)
        shown = (predictions(current, team.take(rows), EMOTIONS)[0][:, 0] * 8).round() / 8
        shown[random.random(20) < blind] = np.nan
        accepts = (abs(team.vad[rows, 0] - shown) <= POINT) | ((random.random(20) < careless) & ~np.isnan(shown))
        team.shown[rows, 0], team.vad[rows, 0] = shown, np.where(accepts, shown, team.vad[rows, 0])
        so_far = team.take(np.arange(end))
        better = improved(current, adapt(so_far, EMOTIONS), so_far, EMOTIONS, np.arange(end) >= learnt)
        current, learnt = better, learnt if better == current else end
        biases.append((predictions(current, unseen, EMOTIONS)[0] - unseen.vad)[:, 0].mean() * 8)
    return biases


@pytest.mark.parametrize(
    ("shift", "habits"), [(-2, {}), (-0.7, {}), (0, {}), (-2, {"blind": 0.1}), (-2, {"blind": 0.1, "careless": 1})]
)
def test_the_loop_neither_settles_on_its_own_errors_nor_overshoots(shift, habits):
    biases = np.array([study(seed, shift, **habits) for seed in range(4)])
    assert abs(biases[:, -1]).mean() < 0.35
    assert biases.mean(0).min() > -0.3


def test_conformal_intervals_cover_four_in_five_unseen_values():
    errors = abs(np.random.default_rng(0).standard_t(3, (2000, 31)))
    assert np.mean([own[0] <= conformal_margin(own[1:], 0.8) for own in errors]) == pytest.approx(0.806, abs=0.025)
