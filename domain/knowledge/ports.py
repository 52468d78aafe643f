from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Protocol
from uuid import UUID

from domain.access.actor import Actor
from domain.knowledge.document import Document
from domain.knowledge.entry import QaEntry, StoredQuestion
from domain.knowledge.evidence import KeywordMatch, Passage, Similarity
from domain.knowledge.knowledge_base import Audience, KnowledgeBase
from domain.knowledge.search import Found, Query, Scope, SearchedBase
from domain.knowledge.segment import Segment, Segmented, StoredSegment
from domain.knowledge.vector_index import Generation, VectorIndex
from domain.models.embedding import Scale, Vector


class Documents(Protocol):
    async def add(self, document: Document) -> None: ...

    async def get(self, id: UUID) -> Document:
        """Locks it, and its knowledge base against other indexing, until the transaction ends.

        Whoever changes a document's segments takes this lock first, or would deadlock with the writing of vectors.
        """

    async def matching(self, **equal: object) -> list[Document]:
        """Oldest first."""

    async def from_origin(self, kb_id: UUID, origin: str) -> Document | None: ...

    async def lacking_vectors(self, generation_id: UUID | None, limit: int | None = None) -> list[UUID]: ...

    async def save(self, document: Document) -> None: ...

    async def remove(self, document: Document) -> None: ...


class Files(Protocol):
    async def put(self, document_id: UUID, content: bytes) -> None: ...

    async def get(self, document_id: UUID) -> bytes: ...


class Segments(Protocol):
    async def get(self, id: UUID) -> StoredSegment: ...

    async def append(self, document: Document, segmented: Segmented) -> list[UUID]: ...

    async def rewrite(self, stored: StoredSegment, segment: Segment, terms: bytes) -> None: ...

    async def enable(self, id: UUID, enabled: bool) -> None: ...

    async def remove(self, document: Document, ids: Collection[UUID] | None = None) -> None:
        """Those, or else all of the document's."""

    async def questions(self, document: Document) -> list[StoredQuestion]: ...

    async def without_vectors(self, document_id: UUID, generation_id: UUID, limit: int) -> list[StoredSegment]: ...

    async def mark_embedded(self, keys: Collection[int], generation_id: UUID) -> None: ...

    async def recount(self, document: Document, *, changed: bool = True) -> None:
        """Sets the document's counts from what is stored. `changed` tells the keyword indexes to catch up."""

    async def existing(self, keys: Collection[int]) -> set[int]: ...

    async def scope(self, query: Query) -> list[SearchedBase]:
        """The enabled knowledge bases that the audience may read and that hold something."""

    async def passages(self, keys: Collection[int], audience: Audience) -> dict[int, Passage]: ...


class VectorIndexes(Protocol):
    async def get(self, *, lock: bool = False) -> VectorIndex: ...

    async def save(self, index: VectorIndex, /) -> None: ...


class Segmenter(Protocol):
    async def segment(self, document: Document, content: bytes, base: KnowledgeBase) -> Segmented: ...

    async def analyse(self, document_name: str, segments: list[Segment]) -> Segmented: ...

    async def entries_in(self, file_name: str, content: bytes) -> list[QaEntry]: ...


class KeywordMatches(Protocol):
    best: list[int]
    exact: list[int]  # entries that may have this very question
    corpus_size: int
    is_code: bool
    is_bare: bool  # only a code or a short word

    def bm25(self, keys: Sequence[int]) -> dict[int, float]: ...

    def in_detail(self, bm25: float, packed_terms: bytes) -> KeywordMatch: ...


class KeywordIndex(Protocol):
    async def search(
        self, actor: Actor, bases: Sequence[SearchedBase], question: str, limit: int
    ) -> KeywordMatches: ...


@dataclass(frozen=True, slots=True)
class Embedded:
    key: int
    kb_id: UUID
    sentences: Sequence[Vector]


class VectorStore(Protocol):
    """Raises Unavailable when it is down."""

    @property
    def name(self) -> str: ...

    async def put(self, actor: Actor, generation: Generation, segments: Sequence[Embedded]) -> None: ...

    async def nearest(
        self,
        actor: Actor,
        generation: Generation,
        bases: Sequence[SearchedBase],
        vector: Vector,
        scale: Scale,
        limit: int,
        also: Collection[int] = (),
    ) -> dict[int, Similarity]:
        """The nearest segments, and those in `also` that have a vector."""

    async def prune(
        self, actor: Actor, generation: Generation, existing: Callable[[Collection[int]], Awaitable[set[int]]]
    ) -> None:
        """Forgets the vectors of segments that are gone."""

    async def drop(self, actor: Actor, generation_id: UUID) -> None: ...


class Retriever(Protocol):
    """Searches one kind of knowledge base. A hit's score is the chance that it answers the question."""

    async def search(self, actor: Actor, scope: Scope, query: Query) -> Found: ...


class Reranker(Protocol):
    async def judge(self, question: str, passages: Sequence[str]) -> list[float]: ...


class Knowledge(Protocol):
    async def search(self, actor: Actor, query: Query) -> Found: ...
