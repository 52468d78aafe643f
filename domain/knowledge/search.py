from dataclasses import dataclass
from uuid import UUID


@dataclass(frozen=True, slots=True)
class SearchedBase:
    id: UUID
    priority: int
    revision: int  # rises whenever its segments change
    segment_count: int


@dataclass(frozen=True, slots=True)
class KeywordMatch:
    strength: float = 0.0  # BM25 over the summed IDF of the question's terms: about 1 when all are there
    rarity: float = 0.0  # BM25 over the IDF of a term that occurs once: how much was matched, in all


@dataclass(frozen=True, slots=True)
class Hit:
    segment_id: int
    document_id: UUID
    kb_id: UUID
    source: str
    content: str
    headings: list[str]
    page: int | None
    score: float = 0.0


@dataclass(frozen=True, slots=True)
class Found:
    hits: list[Hit]  # best first
    methods: tuple[str, ...]  # none when there was nothing to search

    @property
    def best_score(self) -> float:
        return self.hits[0].score if self.hits else 0.0
