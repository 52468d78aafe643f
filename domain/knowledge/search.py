from dataclasses import dataclass, field
from uuid import UUID

from domain.knowledge.entry import QaEntry
from domain.knowledge.knowledge_base import Audience, KnowledgeType, OutsideSource
from domain.knowledge.vector_index import VectorIndex


@dataclass(frozen=True, slots=True)
class Query:
    question: str
    audience: Audience
    limit: int
    kb_ids: tuple[UUID, ...] | None = None  # None is all that the audience may read


@dataclass(frozen=True, slots=True)
class SearchedBase:
    id: UUID
    name: str
    type: KnowledgeType
    priority: int
    revision: int  # rises whenever its segments change
    segment_count: int
    source: OutsideSource | None = None

    @property
    def kind(self) -> str:
        return self.source.kind if self.source else "documents"


@dataclass(frozen=True, slots=True)
class Scope:
    bases: list[SearchedBase]
    index: VectorIndex


@dataclass(frozen=True, slots=True, kw_only=True)
class Hit:
    segment_id: UUID
    document_id: UUID
    kb_id: UUID
    type: KnowledgeType
    source: str
    content: str
    headings: tuple[str, ...] = ()
    page: int | None = None
    url: str | None = None
    entry: QaEntry | None = None
    score: float = 0.0
    parts: dict[str, float] = field(default_factory=dict)  # what the score was made of


@dataclass(frozen=True, slots=True)
class Found:
    hits: list[Hit]  # best first
    methods: tuple[str, ...]  # those that ran
    unavailable: tuple[str, ...] = ()  # those that should have, and could not

    @property
    def best_score(self) -> float:
        return self.hits[0].score if self.hits else 0.0

    @property
    def had_knowledge(self) -> bool:
        return bool(self.methods or self.unavailable)
