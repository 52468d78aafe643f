"""Ranks the evidence, and estimates the chance that its best passage answers the question.

docs/retrieval.md says how the weights were fitted, and what they achieve.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

from domain.knowledge.evidence import Candidate, Evidence
from domain.knowledge.search import Hit

_RIVALS = 5
# Two bounds that are rules, not fits. The evaluation sets have one right passage for each question, and real
# documents often have several: a sentence that holds the whole question is not in doubt because others do too.
_LEAST_IF_COMPLETE = 0.6
_MOST_BY_CHARACTERS_ALONE = 0.2

Signs = tuple[float, float, float, float, float]


@dataclass(frozen=True, slots=True)
class Weights:
    ranking: tuple[float, float, float]  # of Candidate.features
    confidence: Signs  # of Relevance.signs


@dataclass(frozen=True, slots=True)
class Relevance:
    with_vectors: Weights = Weights((1.4, 1.88, 5.66), (2.577, 0.331, 0.218, -2.232, -6.091))
    keywords_only: Weights = Weights((3.22, 1.5, 0.0), (2.224, 0.369, 0.185, -1.544, -4.628))

    def rank(self, evidence: Evidence) -> list[Hit]:
        """The first hit's score is the confidence. The others' come from the same estimate, so they fall with rank."""
        if not evidence.candidates:
            return []
        ranked, weights = self._ranked(evidence), self.weights_for(evidence).confidence
        rivals, hits, ceiling = _rivals(ranked), [], 0.9999  # 1 is kept for an entry's very question
        for merit, candidate in ranked:
            score = _logistic(_dot(_signs(merit, rivals, evidence.corpus_size), weights))
            if candidate.match.is_complete:
                score = max(score, _LEAST_IF_COMPLETE)
            elif not (candidate.match.shares_a_word or evidence.with_vectors):
                score = min(score, _MOST_BY_CHARACTERS_ALONE)
            ceiling = min(score, ceiling)
            hits.append(_scored(candidate, ceiling, evidence))
        return hits

    def signs(self, evidence: Evidence) -> Signs:
        ranked = self._ranked(evidence)
        return _signs(ranked[0][0], _rivals(ranked), evidence.corpus_size)

    def weights_for(self, evidence: Evidence) -> Weights:
        return self.with_vectors if evidence.with_vectors else self.keywords_only

    def _ranked(self, evidence: Evidence) -> list[tuple[float, Candidate]]:
        weights = self.weights_for(evidence).ranking
        return sorted(((_dot(one.features, weights), one) for one in evidence.candidates), key=lambda pair: -pair[0])


def _logistic(odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(odds / 2)


def _rivals(ranked: list[tuple[float, Candidate]]) -> list[float]:
    (_, best), *others = ranked
    return list(islice((max(merit, 0) for merit, other in others if not best.says_the_same_as(other)), _RIVALS))


def _signs(merit: float, rivals: list[float], corpus_size: int) -> Signs:
    """The lead over the field, the margin to the best rival, the field itself, how small the corpus is, and 1."""
    merit, field = max(merit, 0), sum(rivals) / _RIVALS
    return math.log1p(max(merit - field, 0)), merit - max(rivals, default=0), field, corpus_size**-0.5, 1.0


def _scored(candidate: Candidate, score: float, evidence: Evidence) -> Hit:
    parts = {"bm25": candidate.match.bm25, "bestSentence": candidate.match.best_sentence}
    parts |= {"vectors": candidate.closeness} if evidence.with_vectors else {}
    hit = candidate.passage.hit
    return replace(hit, score=round(score, 4), parts=hit.parts | {name: round(part, 4) for name, part in parts.items()})


def _dot(values: Sequence[float], weights: Sequence[float]) -> float:
    return sum(value * weight for value, weight in zip(values, weights, strict=True))
