"""An item's final value, from the decisions in force."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from math import fsum
from operator import attrgetter
from typing import NamedTuple, cast

from ..study import Study
from ..values import Answer, Decision, Vad

NOT_RATED = Answer((None, None, None), None)


class Verdict(NamedTuple):
    answer: Answer = NOT_RATED
    status: str = "unreviewed"
    emotion_status: str = "not rated"
    ratings: Sequence[Decision] = ()
    flags: Sequence[Decision] = ()
    references: Sequence[Decision] = ()

    @property
    def is_reviewed(self) -> bool:
        return self.answer != NOT_RATED

    @property
    def blind_count(self) -> int:
        return sum(not rating.assisted for rating in self.ratings)

    @property
    def ballots(self) -> list[tuple[str, ...]]:
        return [own.answer.emotions for own in self.ratings if own.answer and own.answer.emotions is not None]


UNREVIEWED = Verdict()


def emotion_status(answer: Answer) -> str:
    return "not rated" if answer.emotions is None else "named" if answer.emotions else "no emotion"


def _mean(values: Iterable[float | None]) -> float | None:
    given = [value for value in values if value is not None]
    return min(max(fsum(given) / len(given), min(given)), max(given)) if given else None


def votes_of(ballots: Iterable[Iterable[str]]) -> Counter[str]:
    return Counter(name for ballot in ballots for name in ballot)


def _carries(votes: int, ballots: int, study: Study) -> bool:
    # To the nearest per cent, so that a threshold of 67 means two of three.
    return votes > 0 and votes / ballots * 100 + 0.5 > study.vote_threshold


def voted_emotions(ballots: Sequence[Sequence[str]], study: Study) -> tuple[str, ...]:
    """Where an item gets one emotion, a tie gives none."""
    carried = {name: votes for name, votes in votes_of(ballots).most_common() if _carries(votes, len(ballots), study)}
    if not study.one_emotion:
        return tuple(carried)
    leading = tuple(name for name, votes in carried.items() if votes == max(carried.values()))
    return leading * (len(leading) == 1)


def _combined(answers: Sequence[Answer], study: Study) -> tuple[Answer, str]:
    """Each dimension's mean, and the emotions that enough of those who rated emotions named."""
    if len(answers) == 1:
        return answers[0], emotion_status(answers[0])
    vad = cast(Vad, tuple(_mean(answer.vad[i] for answer in answers) for i in range(3)))
    ballots = [answer.emotions for answer in answers if answer.emotions is not None]
    named = voted_emotions(ballots, study)
    answer = Answer(vad, named if ballots else None)
    undecided = ballots and not named and not _carries(ballots.count(()), len(ballots), study)
    return answer, "no agreement" if undecided else emotion_status(answer)


def verdict_of(standing: Sequence[Decision], study: Study) -> Verdict:
    """`standing` is one item's decisions in force, the oldest first."""
    ratings = [own for own in standing if own.action == "rate"]
    flags = [own for own in standing if own.action == "flag"]
    settled = [own.answer or NOT_RATED for own in standing if own.action == "adjudicate"]
    answer, emotions = _combined(settled[-1:] or [own.answer for own in ratings if own.answer], study)
    kinds = {own.kind for own in ratings}
    if settled:
        status = "adjudicated"
    elif flags:
        status = "flagged"
    elif "corrected" in kinds:
        status = "corrected"
    else:
        status = "accepted" if kinds == {"accepted"} else "rated" if kinds else "unreviewed"
    return Verdict(answer, status, emotions, ratings, flags, [own for own in standing if own.action == "reference"])


def verdicts_of(standing: Iterable[Decision], study: Study) -> dict[int, Verdict]:
    """By item id. `standing` goes item by item."""
    return {item_id: verdict_of(list(own), study) for item_id, own in groupby(standing, attrgetter("item_id"))}
