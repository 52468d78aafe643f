from collections.abc import Collection
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from sqlalchemy import Boolean, Integer, Uuid, bindparam, case, cast, func, select

from application.knowledge.reports import DocumentView, Holdings, IndexProgress
from domain.knowledge.document import DocumentKind, IndexStatus, Stage
from domain.knowledge.segment import StoredSegment
from domain.knowledge.vector_index import VectorIndex
from domain.paging import Page, Paging
from infrastructure.postgres.models import VectorIndexRows
from infrastructure.postgres.rows import Rows, mine
from infrastructure.postgres.segments import STORED
from infrastructure.postgres.tables import documents, segments

d = documents.c

_EXPECTS_VECTORS, _REBUILDING = (cast(bindparam(name), Boolean) for name in ("expects_vectors", "rebuilding"))
_VECTORS = case((d.generation_id == cast(bindparam("generation"), Uuid), d.vector_count), else_=0)
_STATUS = case(
    (d.stage == Stage.WAITING, IndexStatus.PENDING.value),
    (d.stage == Stage.FAILED, IndexStatus.FAILED.value),
    (d.stage == Stage.READING, IndexStatus.PROCESSING.value),
    (d.replaces.is_not(None), IndexStatus.PROCESSING.value),
    # A new model's vectors are not searched until every document has them.
    (_EXPECTS_VECTORS & (_REBUILDING | (d.segment_count > _VECTORS)), IndexStatus.PROCESSING.value),
    else_=IndexStatus.COMPLETED.value,
)
# Reading counts for a fifth: embedding takes the rest of the time.
_PROGRESS = case(
    (d.stage == Stage.READING, 5),
    (d.stage != Stage.READ, 0),
    (~_EXPECTS_VECTORS | (d.segment_count == 0), 100),
    else_=20 + 80 * _VECTORS // func.greatest(d.segment_count, 1, type_=Integer),
)
_VIEWS = (
    select(
        *(column for column in d if column is not d.vector_count),
        _VECTORS.label("vector_count"),
        _STATUS.label("status"),
        _PROGRESS.label("progress"),
    )
    .where(mine(documents))
    .subquery()
)
v = _VIEWS.c


@dataclass(frozen=True)
class KnowledgeReportRows:
    rows: Rows

    async def document(self, id: UUID) -> DocumentView:
        return await self.rows.one(DocumentView, "document", select(_VIEWS).where(v.id == id), **await self._state())

    async def job(self, id: UUID) -> DocumentView:
        return await self.rows.one(DocumentView, "job", select(_VIEWS).where(v.job_id == id), **await self._state())

    async def documents(self, paging: Paging, **equal: object) -> Page[DocumentView]:
        query = select(_VIEWS).where(*(v[name] == value for name, value in equal.items() if value is not None))
        return await self.rows.page(
            DocumentView, query.order_by(v.created_at.desc(), v.id), paging, **await self._state()
        )

    async def segments(self, document_id: UUID, paging: Paging) -> Page[StoredSegment]:
        query = STORED.where(segments.c.document_id == document_id).order_by(segments.c.position)
        return await self.rows.page(StoredSegment, query, paging)

    async def entries(self, kb_id: UUID | None, paging: Paging) -> Page[StoredSegment]:
        holders = select(d.id).where(mine(documents), d.kind == DocumentKind.ENTRIES)
        query = STORED.where(segments.c.document_id.in_(holders.where(d.kb_id == kb_id) if kb_id else holders))
        return await self.rows.page(StoredSegment, query.order_by(segments.c.document_id, segments.c.position), paging)

    async def progress(self) -> IndexProgress:
        index = await VectorIndexRows(self.rows).get()
        sums = select(*(func.coalesce(func.sum(column), 0) for column in (v.segment_count, v.vector_count)))
        serving, building = (one.model.name if one else None for one in (index.serving, index.building))
        languages = index.serving.model.languages if index.serving else []
        return IndexProgress(
            serving, building, languages, index.trouble, *(await self.rows.run(sums, **_state_of(index))).one()
        )

    async def holdings(self, kb_ids: Collection[UUID]) -> dict[UUID, Holdings]:
        by_status = [func.count().filter(v.status == status.value) for status in IndexStatus]
        query = select(v.kb_id, func.count(), func.sum(v.segment_count), func.sum(v.vector_count), *by_status)
        found = await self.rows.run(query.where(v.kb_id.in_(kb_ids)).group_by(v.kb_id), **await self._state())
        return dict.fromkeys(kb_ids, Holdings(0, 0, 0, dict.fromkeys(IndexStatus, 0))) | {
            id: Holdings(count, segment_count, vector_count, dict(zip(IndexStatus, statuses, strict=True)))
            for id, count, segment_count, vector_count, *statuses in found
        }

    async def _state(self) -> dict[str, Any]:
        return _state_of(await VectorIndexRows(self.rows).get())


def _state_of(index: VectorIndex) -> dict[str, Any]:
    generation = index.target.id if index.target else None
    return {"generation": generation, "expects_vectors": not index.trouble, "rebuilding": bool(index.building)}
