from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol
from uuid import UUID

from domain.knowledge.document import IndexStatus
from domain.paging import Page, Paging


@dataclass(frozen=True, slots=True)
class DocumentView:
    id: UUID
    job_id: UUID
    kb_id: UUID
    name: str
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
class SegmentView:
    id: str
    position: int
    content: str
    headings: list[str]
    page: int | None


@dataclass(frozen=True, slots=True)
class Holdings:
    document_count: int
    segment_count: int
    vector_count: int
    index_status: dict[IndexStatus, int]


class KnowledgeReports(Protocol):
    """`model` is the fingerprint of the embedding model in use: with None, no document waits for vectors."""

    async def document(self, model: str | None, id: UUID) -> DocumentView: ...

    async def job(self, model: str | None, id: UUID) -> DocumentView: ...

    async def documents(
        self, model: str | None, paging: Paging, kb_id: UUID | None, status: IndexStatus | None
    ) -> Page[DocumentView]: ...

    async def segments(self, document_id: UUID, paging: Paging) -> Page[SegmentView]: ...

    async def holdings(self, model: str | None, kb_ids: Collection[UUID]) -> dict[UUID, Holdings]: ...
