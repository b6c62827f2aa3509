"""The papers' equations, against examples worked by arithmetic."""

import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import wasserstein_distance

from affectory.core.models import emd, kea

T = torch.tensor


def test_equation_3_sums_the_squared_differences_of_the_cdfs():
    # CDFs (0, 1, 1) and (.2, .7, 1).
    assert emd.squared_emd(T([0.0, 1, 0]), T([0.2, 0.5, 0.3])).item() == pytest.approx(0.04 + 0.09)


def test_equation_4_weights_each_difference_by_the_gap_to_the_next_emotion():
    # Normalised (.5, .5, 0) and (.2, .2, .6): the CDFs differ by .3 and .6, over gaps of .1 and .7.
    loss = emd.interclass_emd(T([1.0, 1, 0]), T([0.1, 0.1, 0.3]), T([0.1, 0.2, 0.9]))
    assert loss.item() == pytest.approx(0.1 * 0.09 + 0.7 * 0.36)


@given(st.lists(st.floats(0, 1, width=32), min_size=2, max_size=8), st.data())
def test_equation_4_is_the_earth_movers_distance_between_two_single_labels(places, data):
    places = sorted(places)
    first, second = (data.draw(st.integers(0, len(places) - 1)) for _ in range(2))
    one_hot = torch.eye(len(places))
    loss = emd.interclass_emd(one_hot[first], one_hot[second], T(places))
    assert loss.item() == pytest.approx(wasserstein_distance([places[first]], [places[second]]), abs=1e-6)


def test_a_text_with_no_label_skips_equation_4_and_keeps_equation_5():
    predicted = torch.full((1, 3, 2), 0.5, requires_grad=True)
    loss = emd.emd_loss(torch.zeros(1, 2), predicted, T([[0.1, 0.9]] * 3), multi_label=True)
    loss.backward()
    assert loss.item() == pytest.approx(3 * 0.25)
    assert predicted.grad.isfinite().all()


def test_equations_6_and_7_sort_each_dimension_by_its_own_coordinates():
    coordinates = T([[0.1, 0.5, 0.9], [0.9, 0.1, 0.5], [0.5, 0.9, 0.1]])
    votes, predicted = T([[1.0, 0, 0]]), T([[[0.5, 0.25, 0.25]] * 3])
    # The label is lowest on V, highest on A and in the middle on D.
    single = (0.25 + 0.0625) + (0.0625 + 0.25) + (0.0625 + 0.0625)
    assert emd.emd_loss(votes, predicted, coordinates, multi_label=False).item() == pytest.approx(single)
    intraclass = (0.25 + 0.0625 + 0.0625) / 3
    multi = emd.emd_loss(votes, predicted, coordinates, multi_label=True)
    assert multi.item() == pytest.approx(0.4 * single + 3 * intraclass)


def test_equation_8_is_the_expectation_over_the_labels_coordinates():
    joy_and_sad = T([[0.980, 0.225], [0.824, 0.333], [0.794, 0.149]])
    vad = emd.expectation(T([[0.75, 0.25], [0.5, 0.5], [0.0, 1.0]]), joy_and_sad)
    assert vad.tolist() == pytest.approx([0.79125, 0.5785, 0.149])


def test_equation_9_picks_the_emotion_with_the_largest_product():
    joint = emd.joint_probability(T([[0.9, 0.5], [0.9, 0.5], [0.1, 0.5]]))
    assert joint.tolist() == pytest.approx([0.081 ** (1 / 3), 0.5])


def test_kea_equation_1_weights_the_keys_by_scaled_attention_and_ignores_padding():
    keys = T([[[2.0, 0, 0, 0], [0, 2, 0, 0], [99, 99, 99, 99]]])
    pooled, weights = kea.attend(T([[math.log(3), 0, 0, 0]]), keys, T([[True, True, False]]))
    np.testing.assert_allclose(weights, [[0.75, 0.25, 0]], atol=1e-6)
    np.testing.assert_allclose(pooled, [[1.5, 0.5, 0, 0]], atol=1e-6)


def test_the_knowledge_path_of_kea_gets_a_gradient_from_the_start():
    torch.manual_seed(0)
    pooling = kea.SentenceKea(width=384, window=16, dimensions=3)
    pooled, _ = pooling(torch.randn(4, 10, 384) * 0.3, torch.ones(4, 10, dtype=torch.bool), torch.rand(4, 3, 16))
    (pooled * torch.randn(4, 384)).sum().backward()
    assert all(projection.weight.grad.abs().mean() > 1e-4 for projection in pooling.projections)
