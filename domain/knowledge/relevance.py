"""The chance that a segment answers a question: logistic regressions, whose fit docs/answering.md describes."""

import math

from domain.knowledge.search import KeywordMatch
from domain.models.embedding import Scale


def understands(scale: Scale) -> bool:
    """An English model gives Chinese text vectors too, but they are noise, and keywords do better alone."""
    return scale.separation >= 1.5


def relevance(match: KeywordMatch, closeness: float | None) -> float:
    if closeness is None:
        return _logistic(5.71 * match.strength - 3.07)
    return _logistic(3.75 * match.strength + 2.33 * closeness - 3.99)


def _logistic(odds: float) -> float:
    return 1 / (1 + math.exp(-odds))
