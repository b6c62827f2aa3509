import pytest
from hypothesis import given
from hypothesis import strategies as st

from affectory.values import AffectoryError, EmotionSet, Scale, Scales


@pytest.mark.parametrize(
    ("written", "scale"),
    [("1..9", (1, 9, 1)), ("-2..2", (-2, 2, 1)), ("1..5:0.5", (1, 5, 0.5)), ("0..1", (0, 1, 0.01))],
)
def test_a_scale_is_read_as_written(written, scale):
    assert Scale.parse(written) == Scale(*scale)


def test_each_dimension_can_have_its_own_scale():
    assert Scales.parse("valence=-2..2, Arousal=0..2") == Scales(Scale(-2, 2), Scale(0, 2), Scale(1, 9))


@pytest.mark.parametrize("written", ["", "9..1", "1-9", "1..9:3", "1..9:0", "1..inf", "nan..2", "mood=1..9", "1..9:-1"])
def test_a_bad_scale_is_refused(written):
    with pytest.raises(AffectoryError):
        Scales.parse(written)


@given(st.integers(-50, 50), st.integers(1, 100), st.sampled_from([1, 2, 0.5, 0.1, 0.01]), st.floats(0, 1))
def test_any_model_value_rounds_to_a_step_within_the_scale(low, steps, step, unit):
    scale = Scale.parse(f"{low}..{round(low + steps * step, 6)}:{step}")
    value = float(scale.from_unit(unit))
    assert scale.nearest_step(value) in scale
    assert abs(scale.nearest_step(value) - value) <= step / 2 + 1e-9
    assert Scale.parse(str(scale)) == scale


def test_an_emotion_set_has_at_most_200_emotions():
    assert len(EmotionSet.parse(",".join(f"e{n}" for n in range(200))).names) == 200
    with pytest.raises(AffectoryError, match="limit is 200"):
        EmotionSet.parse(",".join(f"e{n}" for n in range(201)))
