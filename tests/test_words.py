import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from affectory.core.lexicon.lexicon import built_in_lexicon


def found(cli, *arguments):
    return [word["word"] for word in json.loads(cli("words", *arguments, "--json").stdout)]


def test_the_lexicon_has_20000_words_and_a_few_hundred_feeling_words():
    lexicon = built_in_lexicon()
    assert len(set(lexicon.words)) == 20_000
    assert 300 < len(lexicon.feeling_words) < 500
    assert set(lexicon.feeling_words) <= set(lexicon.words)


@pytest.mark.parametrize(("point", "word"), [((8, 2, 6), "relaxed"), ((1, 9, 7), "furious"), ((2, 8, 2), "scared")])
def test_a_point_finds_its_feeling(cli, point, word):
    assert word in found(cli, *point)


def test_a_point_can_be_on_another_scale(cli):
    assert found(cli, -2, 2, 1, "--scale", "-2..2") == found(cli, 1, 9, 7)


def test_a_word_finds_its_neighbours_but_not_itself(cli):
    neighbours = found(cli, "--near", "Furious")
    assert "enraged" in neighbours
    assert "furious" not in neighbours


@pytest.mark.parametrize(
    ("arguments", "message"),
    [((1, 2), "three numbers"), ((0, 5, 5), "outside the scale"), (("--near", "zzxqy"), "zzxqy")],
)
def test_a_bad_search_gets_a_message(cli, arguments, message):
    assert message in cli.refusal("words", *arguments)


@given(st.tuples(*[st.floats(0, 1)] * 3))
def test_search_is_exact(point):
    lexicon = built_in_lexicon()
    brute_force = sorted(((lexicon.points - point) ** 2).sum(1) ** 0.5)[:5]
    nearest = lexicon.nearest(np.array(point), 5, feelings_only=False)
    assert [own.distance for own in nearest] == pytest.approx(brute_force)
