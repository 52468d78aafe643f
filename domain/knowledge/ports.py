from collections.abc import Collection, Sequence
from typing import Protocol
from uuid import UUID

from domain.access.actor import Actor
from domain.knowledge.document import Document
from domain.knowledge.knowledge_base import Audience
from domain.knowledge.search import Found, Hit, KeywordMatch, SearchedBase
from domain.knowledge.segment import Segment, Segmented
from domain.models.embedding import EmbeddingModel, Vector


class Documents(Protocol):
    async def add(self, document: Document) -> None: ...

    async def get(self, id: UUID) -> Document:
        """Locks it, and its knowledge base against other indexing, until the transaction ends."""

    async def with_digest(self, kb_id: UUID, digest: bytes) -> Document | None: ...

    async def with_vectors_not_of(self, model: str) -> list[Document]: ...

    async def save(self, document: Document) -> None: ...

    async def remove(self, document: Document) -> None: ...


class Files(Protocol):
    async def put(self, document_id: UUID, content: bytes) -> None: ...

    async def get(self, document_id: UUID) -> bytes: ...


class Segments(Protocol):
    async def replace(self, document: Document, segmented: Segmented) -> None: ...

    async def following(self, document_id: UUID, position: int, limit: int) -> dict[int, Segment]:
        """By segment id, in document order."""

    async def scope(self, audience: Audience) -> list[SearchedBase]:
        """The enabled knowledge bases that the audience may read and that hold something."""

    async def hits(self, ids: Collection[int], audience: Audience) -> list[Hit]: ...


class Segmenter(Protocol):
    async def segment(self, name: str, content: bytes, size: int, overlap: int) -> Segmented: ...


class KeywordMatches(Protocol):
    @property
    def best(self) -> list[int]: ...

    def of(self, segment_ids: Sequence[int]) -> list[KeywordMatch]: ...


class KeywordIndex(Protocol):
    async def search(
        self, actor: Actor, scope: Sequence[SearchedBase], question: str, limit: int
    ) -> KeywordMatches: ...


class VectorStore(Protocol):
    """Vectors belong to the index generation of their model, and meet no other model's."""

    async def put(self, actor: Actor, model: EmbeddingModel, vectors: dict[int, Vector]) -> None: ...

    async def nearest(
        self,
        actor: Actor,
        model: EmbeddingModel,
        scope: Sequence[SearchedBase],
        vector: Vector,
        limit: int,
        also: Collection[int] = (),
    ) -> dict[int, float]:
        """The cosines of the nearest segments, and of those in `also` that have a vector."""


class Retriever(Protocol):
    async def search(self, actor: Actor, audience: Audience, question: str, limit: int) -> Found: ...
