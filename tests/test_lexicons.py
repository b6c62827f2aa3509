"""Adding lexicons from their published files, and searching them."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from helpers import make_project, write_csv
from hypothesis import given
from hypothesis import strategies as st

from affectory.core.lexicon.lexicon import Lexicon, built_in_lexicon, quoted_places, stretched
from affectory.core.lexicon.placing import place_label
from affectory.core.lexicon.shelf import open_lexicon

FILLER = [f"word{i}" for i in range(19_500)]


def nrc(header, stretch):
    """Made-up values, in the publication's layout and size."""
    rows = [
        [word, *map(stretch, point)] for word, point in {"joy": quoted_places()["joy"], "null": [0, 0.25, 1]}.items()
    ]
    return write_csv("lexicon.txt", header + rows + [[word, *[stretch(0.5)] * 3] for word in FILLER], delimiter="\t")


@pytest.mark.parametrize(
    ("write", "name", "credit"),
    [
        (lambda: nrc([], float), "nrc-vad", "v1"),
        (lambda: nrc([["Word", "Valence", "Arousal", "Dominance"]], float), "nrc-vad", "v1"),
        (
            lambda: nrc([["term", "valence", "arousal", "dominance"]], lambda own: round(own * 2 - 1, 3)),
            "nrc-vad-2",
            "v2",
        ),
        (
            lambda: write_csv(
                "w.csv", [["", "Word", "V.Mean.Sum", "V.SD.Sum", "A.Mean.Sum", "D.Mean.Sum"], [1, "null", 1, 2, 3, 9]]
            ),
            "warriner",
            "Warriner",
        ),
        (
            lambda: write_csv(
                "g.csv",
                [
                    ["Words", "Length", "AROU", "", "VAL", "", "DOM", "", "AOA", ""],
                    ["", "", *["M", "SD"] * 4],
                    ["null (void)", 4, 2, 1, 1, 1, 9, 1, 5, 1],
                    ["null (zero)", 4, 4, 1, 1, 1, 9, 1, 5, 1],
                ],
            ),
            "glasgow",
            "Glasgow",
        ),
        (
            lambda: write_csv("My own.csv", [["Wort", "V", "A", "D"], ["NULL", "-4,0", -2, 4]], delimiter=";"),
            "my-own",
            "My own.csv",
        ),
    ],
)
def test_a_published_file_is_known_by_itself_with_its_range_and_credit(cli, write, name, credit):
    assert f"Added {name}:" in cli("lexicon", "add", write()).stderr
    assert open_lexicon(name).point("null").tolist() == [0, 0.25, 1]
    assert credit in open_lexicon(name).credit
    assert credit in cli("lexicon").stdout


def test_the_real_glasgow_norms_are_read(cli, corpora):
    cli("lexicon", "add", Path(os.environ["AFFECTORY_DATA"]) / "glasgow/glasgow_norms.csv")
    (found,) = json.loads(cli("words", 2.864, 4.2, 4.333, "--lexicon", "glasgow", "--all", "-n", 1, "--json").stdout)
    assert (found["word"], found["distance"]) == ("abattoir", pytest.approx(0, abs=1e-3))


@pytest.mark.parametrize("order", [(0, 1, 2), (0, 2, 1)])
def test_an_intensity_lexicon_is_searched_by_its_intensities(cli, order):
    rows = [
        ["word", "emotion", "score"],
        ["rage", "anger", 0.9],
        ["irk", "anger", 0.2],
        ["fury", "anger", 0.8],
        ["glee", "joy", 0.9],
    ]
    cli("lexicon", "add", write_csv("eil.txt", [[row[i] for i in order] for row in rows], delimiter="\t"))
    lexicon = open_lexicon("eil")
    assert (lexicon.dimensions, lexicon.unknown) == (("anger", "joy"), 0)
    assert [own.word for own in lexicon.nearest("rage", 3, feelings_only=False)] == ["fury", "irk", "glee"]
    assert lexicon.point("glee") == pytest.approx(quoted_places()["joy"])


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([["sad", 2, 3, 4], ["glad", 4, 3, 3]], [], "does not tell their scale"),
        ([["sad", 2, 3, 4], ["glad", 7, 3, 3]], ["--scale", "1..5"], "'glad' lies outside"),
        ([["sad", 1, 3, 4], ["glad", "NA", 3, 9]], [], "line 3 has 'NA'"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_cause(cli, rows, options, message):
    file = write_csv("own.csv", [["word", "valence", "arousal", "dominance"], *rows])
    assert message in cli.refusal("lexicon", "add", file, *options)
    assert "own" not in cli("lexicon").stdout.split()


def test_a_projects_lexicon_is_searched_kept_and_backed_up(cli, monkeypatch, tmp_path):
    make_project(["Fine."], prelabel=False, scale="0..100")
    assert "nrc-vad.html" in cli.refusal("setup", "--project", "study", "--lexicon", "nrc-vad")
    cli(
        "lexicon",
        "add",
        write_csv("own.csv", [["word", "V", "A", "D"], ["triste", 1, 3, 2], ["feliz", 9, 7, 7]]),
        "--name",
        "../es",
    )
    cli("setup", "--project", "study", "--lexicon", "es")
    assert "searches es" in cli.refusal("lexicon", "remove", "es")
    cli("backup", "-o", "all.zip")
    monkeypatch.setenv("AFFECTORY_HOME", str(tmp_path / "elsewhere"))
    cli("restore", "all.zip")
    assert cli("words", 90, 80, 70, "--project", "study", "-n", 1).stdout.split()[-4:] == [
        "feliz",
        "100.00",
        "75.00",
        "75.00",
    ]


@given(st.integers(0, 1000), st.sampled_from([3, 8]))
def test_a_search_from_a_word_equals_brute_force(seed, width):
    points, words = np.random.default_rng(seed).random((50, width)), tuple(f"w{i}" for i in range(50))
    lexicon = Lexicon("", words, points, (), tuple("abcdefgh"[:width]))
    expected = sorted(words[1:], key=lambda word: sum((points[words.index(word)] - points[0]) ** 2))[:5]
    assert [own.word for own in lexicon.nearest("w0", 5, feelings_only=False)] == expected


@given(st.lists(st.text() | st.just("a],b"), min_size=1, unique=True))
def test_any_word_survives_being_stored(words):
    Lexicon(words[0], tuple(words), np.full((len(words), 3), 0.25), ()).save(Path("own.json"))
    assert (Lexicon.load(Path("own.json")).credit, *Lexicon.load(Path("own.json")).words) == (words[0], *words)


def test_the_papers_method_stretches_over_the_file_and_searches_the_whole_lexicon(cli):
    assert stretched(np.array([[0.4, 0.5, 0.5], [0.6, 0.7, 0.5], [0.5, 0.55, 0.5]]))[2] == pytest.approx([0.5, 0.25, 0])
    glad, sad = cli.rows("words", "--file", write_csv("in.csv", [["text"], ["What a triumph!"], ["I feel so low."]]))
    assert glad["words"].split("|") == [
        own.word for own in built_in_lexicon().nearest(np.ones(3), 5, feelings_only=False)
    ]
    assert built_in_lexicon().point(sad["words"].split("|")[0])[0] < 0.3


def test_a_label_is_placed_by_its_rating_or_else_by_its_embedding():
    places = {name: place_label(name, built_in_lexicon()) for name in ("joy", "bored", "super duper furious")}
    assert [own.source.split(",")[0] for own in places.values()] == ["NRC-VAD", "lexicon", "embedding"]
    assert places["super duper furious"].point[0] < 0.3 < 0.6 < places["super duper furious"].point[1]
