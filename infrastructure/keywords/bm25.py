from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from domain.knowledge.search import KeywordMatch
from infrastructure.keywords.analysis import POSTING

_K1, _B = 1.2, 0.75
# Among five segments every word is common. Counting as if there were more keeps IDF meaningful.
_UNSEEN_SEGMENTS = 20

Ids = NDArray[np.int64]


class Part:
    """An inverted index of some segments, never changed once built. A posting takes three bytes."""

    MOST_SEGMENTS = 8192

    def __init__(self, ids: Sequence[int], packed: Sequence[bytes]) -> None:
        postings = np.frombuffer(b"".join(packed), POSTING)
        rows = np.repeat(np.arange(len(ids), dtype=np.uint16), [len(p) // POSTING.itemsize for p in packed])
        order = np.argsort(postings["term"])
        terms = postings["term"][order]
        firsts = np.flatnonzero(np.diff(terms.astype(np.int64), prepend=-1))
        self.ids: Ids = np.array(ids, np.int64)
        self.lengths = np.bincount(rows, postings["count"], len(ids)).astype(np.float32)
        self._terms, self._starts = terms[firsts], np.append(firsts, len(terms)).astype(np.uint32)
        self._rows, self._counts = rows[order], postings["count"][order]

    @property
    def size(self) -> int:
        return sum(array.nbytes for array in vars(self).values())

    def spans(self, terms: NDArray[np.uint32]) -> tuple[Ids, Ids]:
        """Where each term's postings begin, and how many it has."""
        begins = self._starts[self._terms.searchsorted(terms, "left")].astype(np.int64)
        return begins, self._starts[self._terms.searchsorted(terms, "right")] - begins

    def scores(self, begins: Ids, sizes: Ids, idf: NDArray[np.float64], mean_length: float) -> NDArray[np.float64]:
        at = np.arange(sizes.sum()) + np.repeat(begins - (sizes.cumsum() - sizes), sizes)
        rows, counts = self._rows[at], self._counts[at].astype(np.float32)
        damping = _K1 * (1 - _B + _B * self.lengths / mean_length)
        weights = np.repeat(idf, sizes) * counts * (_K1 + 1) / (counts + damping[rows])
        return np.bincount(rows, weights, len(self.ids)).astype(np.float64)


@dataclass(frozen=True)
class Matches:
    best: list[int]
    ids: Ids
    scores: NDArray[np.float64]
    summed_idf: float
    top_idf: float

    def of(self, segment_ids: Sequence[int]) -> list[KeywordMatch]:
        wanted = np.isin(self.ids, segment_ids)
        scores = dict(zip(self.ids[wanted].tolist(), self.scores[wanted].tolist(), strict=True))
        found = (scores.get(id, 0.0) for id in segment_ids)
        return [KeywordMatch(score / self.summed_idf, score / self.top_idf) for score in found]


def match(parts: Sequence[Part], question: Sequence[int], limit: int) -> Matches:
    """The statistics are those of these parts together, so scores compare across knowledge bases."""
    if not parts or not question:
        return Matches([], np.empty(0, np.int64), np.empty(0), 1.0, 1.0)
    ids = np.concatenate([part.ids for part in parts])
    spans = [part.spans(np.array(question, np.uint32)) for part in parts]
    total = len(ids) + _UNSEEN_SEGMENTS
    # A term that occurs nowhere weighs the same as one that occurs once.
    idf = np.log((total + 1) / (np.maximum(np.sum([sizes for _, sizes in spans], axis=0), 1) + 0.5))
    mean_length = max(sum(float(part.lengths.sum()) for part in parts) / len(ids), 1.0)
    scores = np.concatenate([p.scores(*span, idf, mean_length) for p, span in zip(parts, spans, strict=True)])
    top = np.argpartition(-scores, min(limit, len(ids)) - 1)[:limit]
    best = ids[top[scores[top] > 0]].tolist()
    return Matches(best, ids, scores, float(idf.sum()), float(np.log((total + 1) / 1.5)))
