from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol
from uuid import UUID

from domain.knowledge.document import DocumentKind, IndexStatus
from domain.knowledge.segment import StoredSegment
from domain.paging import Page, Paging
from domain.text import Language


@dataclass(frozen=True, slots=True)
class DocumentView:
    id: UUID
    job_id: UUID
    kb_id: UUID
    kind: DocumentKind
    name: str
    origins: list[str]
    replaces: UUID | None
    size: int
    status: IndexStatus
    progress: int
    error: str | None
    error_code: str | None
    warnings: list[str]
    segment_count: int
    vector_count: int
    created_at: datetime


@dataclass(frozen=True, slots=True)
class IndexProgress:
    serving: str | None  # the name of the model whose vectors are searched
    building: str | None  # and of the one that will take over
    languages: list[Language]  # in which the serving model tells answers from unrelated text
    trouble: str | None
    segment_count: int
    vector_count: int


@dataclass(frozen=True, slots=True)
class Holdings:
    document_count: int
    segment_count: int
    vector_count: int
    index_status: dict[IndexStatus, int]


class KnowledgeReports(Protocol):
    async def document(self, id: UUID) -> DocumentView: ...

    async def job(self, id: UUID) -> DocumentView: ...

    async def documents(self, paging: Paging, **equal: object) -> Page[DocumentView]:
        """Newest first. A filter whose value is None is left out."""

    async def segments(self, document_id: UUID, paging: Paging) -> Page[StoredSegment]: ...

    async def entries(self, kb_id: UUID | None, paging: Paging) -> Page[StoredSegment]: ...

    async def holdings(self, kb_ids: Collection[UUID]) -> dict[UUID, Holdings]: ...

    async def progress(self) -> IndexProgress: ...
