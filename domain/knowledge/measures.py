"""How well a method retrieves, and how well it knows when it has."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from statistics import fmean

_PRECISION = 0.95
_BINS = 10


@dataclass(frozen=True, slots=True)
class Attempt:
    answerable: bool
    right: tuple[bool, ...]  # for each hit, best first
    confidence: float

    @property
    def is_right(self) -> bool:
        return any(self.right[:1])


@dataclass(frozen=True, slots=True)
class Figures:
    """None where the questions do not allow the figure, as when none of them is answered wrongly."""

    hit_at_1: float | None
    hit_at_4: float | None
    auroc: float | None
    coverage: float | None
    calibration_error: float | None


def figures_of(sets: Mapping[str, Sequence[Attempt]]) -> dict[str, Figures]:
    """Coverage uses one threshold for all the sets, as a product has to."""
    threshold = _threshold([attempt for attempts in sets.values() for attempt in attempts])
    return {name: _figures(attempts, threshold) for name, attempts in sets.items()}


def mean_of(figures: Sequence[Figures]) -> Figures:
    columns = ([getattr(one, name) for one in figures] for name in Figures.__slots__)
    return Figures(*(_mean([value for value in column if value is not None]) for column in columns))


def calibration_error(attempts: Sequence[Attempt]) -> float:
    excess = [0.0] * _BINS
    for attempt in attempts:
        excess[max(0, min(int(attempt.confidence * _BINS), _BINS - 1))] += attempt.confidence - attempt.is_right
    return sum(map(abs, excess)) / len(attempts)


def _figures(attempts: Sequence[Attempt], threshold: float) -> Figures:
    answerable = [attempt for attempt in attempts if attempt.answerable]
    return Figures(
        _mean([attempt.is_right for attempt in answerable]),
        _mean([any(attempt.right[:4]) for attempt in answerable]),
        _auroc(attempts),
        _mean([attempt.is_right and attempt.confidence >= threshold for attempt in answerable]),
        calibration_error(attempts),
    )


def _auroc(attempts: Sequence[Attempt]) -> float | None:
    wrong = sorted(attempt.confidence for attempt in attempts if not attempt.is_right)
    right = [attempt.confidence for attempt in attempts if attempt.is_right and wrong]
    return _mean([(bisect_left(wrong, value) + bisect_right(wrong, value)) / 2 / len(wrong) for value in right])


def _threshold(attempts: Sequence[Attempt]) -> float:
    """The lowest at which 95% of the answers given are right."""
    lowest, given, right = float("inf"), 0, 0
    for confidence, alike in groupby(sorted(attempts, key=lambda a: -a.confidence), key=lambda a: a.confidence):
        verdicts = [attempt.is_right for attempt in alike]
        given, right = given + len(verdicts), right + sum(verdicts)
        lowest = confidence if right >= _PRECISION * given else lowest
    return lowest


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None
