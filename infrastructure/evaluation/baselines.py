"""The usual designs, built apart from the product's own search, for it to be compared with."""

import re
from collections import Counter, defaultdict

import numpy as np
import rjieba
import Stemmer
from numpy.typing import NDArray

from domain.knowledge.measures import Attempt
from domain.knowledge.question_set import QuestionSet
from domain.models.embedding import Embedder

_WINDOW, _STEP = 500, 450
_K1, _B, _FUSION = 1.2, 0.75, 60

Scores = NDArray[np.float64]


async def baselines(questions: QuestionSet, embedder: Embedder | None) -> dict[str, list[Attempt]]:
    attempts = defaultdict[str, list[Attempt]](list)
    for part in questions.by_tenant():
        windows = [
            (passage.id, passage.whole[start : start + _WINDOW])
            for passage in part.passages
            for start in range(0, max(len(passage.whole) - _WINDOW + _STEP, 1), _STEP)
        ]
        texts = [text for _, text in windows]
        bm25, vectors = _Bm25(texts), np.array(await embedder.embed_passages(texts)) if embedder else None
        for question in part.questions:
            words = bm25.scores(question.text)
            methods = {"BM25": (words, words.max())}
            if embedder and vectors is not None:
                cosines = vectors @ np.asarray((await embedder.embed_questions([question.text]))[0])
                fused = (1 / (_FUSION + 1 + (-np.array([words, cosines])).argsort().argsort())).sum(axis=0)
                methods |= {
                    "Plain vectors": (cosines, cosines.max()),
                    "Rank fusion": (fused, cosines[np.argmax(fused)]),
                }
            for name, (scores, confidence) in methods.items():
                found = [{windows[index][0]} for index in np.argsort(-scores, kind="stable")[:4]]
                attempts[name].append(question.attempt(found, float(confidence)))
    return attempts


class _Bm25:
    def __init__(self, texts: list[str]) -> None:
        self._stemmer, self._postings = Stemmer.Stemmer("english"), defaultdict[str, dict[int, int]](dict)
        words = [self._words(text) for text in texts]
        for index, of_text in enumerate(words):
            for word, count in Counter(of_text).items():
                self._postings[word][index] = count
        lengths = np.array([len(of_text) for of_text in words])
        self._damping = _K1 * (1 - _B + _B * lengths / max(lengths.mean(), 1))

    def scores(self, question: str) -> Scores:
        scores = np.zeros(len(self._damping))
        for word in set(self._words(question)):
            held = self._postings.get(word, {})
            rows, counts = list(held), np.array(list(held.values()))
            idf = np.log(1 + (len(scores) - len(held) + 0.5) / (len(held) + 0.5))
            scores[rows] += idf * counts * (_K1 + 1) / (counts + self._damping[rows])
        return scores

    def _words(self, text: str) -> list[str]:
        return list(self._stemmer.stemWords([word for word in rjieba.cut(text.lower()) if re.search(r"\w", word)]))
