from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from domain.knowledge.evidence import KeywordMatch
from infrastructure.keywords.analysis import POSTING, Asked

_K1, _B = 1.2, 0.75
# Among five segments every word is common. Counting as if there were more keeps rarity meaningful.
_UNSEEN_SEGMENTS = 20
_BITS = np.arange(32, dtype=np.uint32)

Keys = NDArray[np.int64]
Floats = NDArray[np.float64]


class Part:
    """An inverted index of some segments, never changed once built. A posting takes three bytes."""

    MOST_SEGMENTS = 8192

    def __init__(self, keys: Sequence[int], packed: Sequence[bytes]) -> None:
        postings = np.frombuffer(b"".join(packed), POSTING)
        rows = np.repeat(np.arange(len(keys), dtype=np.uint16), [len(p) // POSTING.itemsize for p in packed])
        order = np.argsort(postings["term"])
        terms = postings["term"][order]
        firsts = np.flatnonzero(np.diff(terms.astype(np.int64), prepend=-1))
        self.keys: Keys = np.array(keys, np.int64)
        self.lengths = np.bincount(rows, postings["count"], len(keys)).astype(np.float32)
        self._terms, self._starts = terms[firsts], np.append(firsts, len(terms)).astype(np.uint32)
        self._rows, self._counts = rows[order], postings["count"][order]

    @property
    def size(self) -> int:
        return sum(array.nbytes for array in vars(self).values())

    def spans(self, terms: NDArray[np.uint32]) -> tuple[Keys, Keys]:
        """Where each term's postings begin, and how many it has."""
        begins = self._starts[self._terms.searchsorted(terms, "left")].astype(np.int64)
        return begins, self._starts[self._terms.searchsorted(terms, "right")] - begins

    def holding(self, term: int) -> list[int]:
        [begin], [size] = self.spans(np.array([term], np.uint32))
        return list(self.keys[self._rows[begin : begin + size]].tolist())

    def scores(self, begins: Keys, sizes: Keys, weights: Floats, mean_length: float) -> Floats:
        at = np.arange(sizes.sum()) + np.repeat(begins - (sizes.cumsum() - sizes), sizes)
        rows, counts = self._rows[at], self._counts[at].astype(np.float32)
        damping = _K1 * (1 - _B + _B * self.lengths / mean_length)
        gains = np.repeat(weights, sizes) * counts * (_K1 + 1) / (counts + damping[rows])
        return np.bincount(rows, gains, len(self.keys)).astype(np.float64)


class Matches:
    """The statistics are those of all the parts together, so scores compare across knowledge bases."""

    def __init__(self, parts: Sequence[Part], question: Asked, limit: int) -> None:
        parts = parts or [Part([], [])]
        self.is_code, self.is_bare = question.is_code, question.is_bare
        self.exact = [key for part in parts for key in part.holding(question.wording)]
        self._keys = np.concatenate([part.keys for part in parts])
        self._terms = np.array(list(question.terms), np.uint32)
        self._is_word = np.array([term not in question.characters for term in question.terms], bool)
        self.corpus_size = max(len(self._keys), 1)

        spans = [part.spans(self._terms) for part in parts]
        total, held = self.corpus_size + _UNSEEN_SEGMENTS + 1, np.sum([sizes for _, sizes in spans], axis=0)
        # 1 for a term that occurs once or nowhere, whatever the size of the corpus.
        rarity = np.log(total / (np.maximum(held, 1) + 0.5)) / np.log(total / 1.5)
        weights = rarity * list(question.terms.values())
        # By the root, not the sum: all of a long question matched says more than all of a short one.
        self._weights = weights / np.sqrt(max(weights.sum(), 1e-9))
        self._asked = float(self._weights.sum())
        mean_length = max(sum(float(part.lengths.sum()) for part in parts) / self.corpus_size, 1.0)
        self._scores = np.concatenate(
            [part.scores(*span, self._weights, mean_length) for part, span in zip(parts, spans, strict=True)]
        )
        top = np.argpartition(-self._scores, limit)[:limit] if len(self._keys) > limit else np.arange(len(self._keys))
        top = top[np.argsort(-self._scores[top], kind="stable")]
        self.best: list[int] = self._keys[top[self._scores[top] > 0]].tolist()

    def bm25(self, keys: Sequence[int]) -> dict[int, float]:
        """Leaves out a key that is not in the index, as that of a disabled segment is not."""
        wanted = np.isin(self._keys, keys)
        return dict(zip(self._keys[wanted].tolist(), self._scores[wanted].tolist(), strict=True))

    def in_detail(self, bm25: float, packed_terms: bytes) -> KeywordMatch:
        held = np.frombuffer(packed_terms, POSTING)
        terms = _Terms(np.ascontiguousarray(held["term"]))
        if not len(held):
            return KeywordMatch(bm25, 0.0, False, False, terms)
        at, is_there = terms.find(self._terms)
        best = float((self._weights @ ((held["sentences"][at] * is_there)[:, None] >> _BITS & 1)).max())
        return KeywordMatch(bm25, best, 0 < self._asked <= best + 1e-9, bool((is_there & self._is_word).any()), terms)


@dataclass(frozen=True, slots=True)
class _Terms:
    ascending: NDArray[np.uint32]

    def find(self, terms: NDArray[np.uint32]) -> tuple[Keys, NDArray[np.bool_]]:
        at = np.minimum(self.ascending.searchsorted(terms), len(self.ascending) - 1)
        return at, self.ascending[at] == terms

    def overlap(self, other: "_Terms") -> float:
        fewer = min(len(self.ascending), len(other.ascending))
        return np.count_nonzero(self.find(other.ascending)[1]) / fewer if fewer else 0.0
