"""What is known of the segments that might answer one question."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol, Self

from domain.knowledge.search import Hit

CANDIDATES = 20  # taken from each index
SHORTLIST = 12  # of those, read in full


@dataclass(frozen=True, slots=True)
class Similarity:
    """On the model's own scale: 0 for a typical unrelated passage, 1 for a typical answer."""

    whole: float
    focused: float  # with the sentences that are close to the question counting for more


class Terms(Protocol):
    def overlap(self, other: Self) -> float:
        """The share of the shorter one's terms that both have."""


@dataclass(frozen=True, slots=True)
class KeywordMatch:
    bm25: float
    best_sentence: float  # the weight of the question's terms that one sentence, with its headings, holds
    is_complete: bool  # that sentence holds them all
    shares_a_word: bool  # and not just scattered characters
    terms: Terms


@dataclass(frozen=True, slots=True)
class Passage:
    hit: Hit
    packed_terms: bytes
    position: int = 0
    uploaded_at: datetime | None = None  # None if it has an origin, which says better what it replaces


@dataclass(frozen=True, slots=True)
class Candidate:
    passage: Passage
    match: KeywordMatch
    closeness: float = 0.0

    @property
    def features(self) -> tuple[float, float, float]:
        return self.match.bm25, self.match.best_sentence, self.closeness

    def says_the_same_as(self, other: "Candidate") -> bool:
        """A neighbour or a copy is no rival, and must not lower the confidence in the first."""
        mine, theirs = self.passage, other.passage
        in_one_text = mine.hit.document_id == theirs.hit.document_id and not mine.hit.entry
        return (in_one_text and abs(mine.position - theirs.position) == 1) or self._overlap(other) >= 0.8

    def is_outdated_by(self, other: "Candidate") -> bool:
        """Much the same passage, from a later upload of the same name: that is the version to answer from."""
        mine, theirs = self.passage, other.passage
        if (mine.hit.kb_id, mine.hit.source) != (theirs.hit.kb_id, theirs.hit.source):
            return False
        later = mine.uploaded_at and theirs.uploaded_at and theirs.uploaded_at > mine.uploaded_at
        # If the question fits the older one better, it is about what sets them apart, such as a model's name.
        as_good = other.match.best_sentence >= self.match.best_sentence and other.match.bm25 >= 0.9 * self.match.bm25
        return bool(later) and as_good and self._overlap(other) >= 0.7

    def _overlap(self, other: "Candidate") -> float:
        return self.match.terms.overlap(other.match.terms)


@dataclass(frozen=True, slots=True)
class Evidence:
    candidates: list[Candidate]
    corpus_size: int
    with_vectors: bool = False

    @classmethod
    def of(cls, candidates: list[Candidate], corpus_size: int, *, with_vectors: bool, is_bare: bool) -> "Evidence":
        current = [one for one in candidates if not any(one.is_outdated_by(other) for other in candidates)]
        # A bare code or word asks for the passages that hold it.
        holding = [one for one in current if is_bare and one.match.is_complete]
        return cls(holding or current, corpus_size, with_vectors)


def shortlist(bm25: Mapping[int, float], similar: Mapping[int, Similarity], size: int) -> list[int]:
    def rough(key: int) -> float:
        return bm25[key] + (2 * similar[key].whole if key in similar else 0)

    return sorted(bm25, key=lambda key: (-rough(key), key))[:size]
