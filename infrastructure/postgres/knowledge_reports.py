from collections.abc import Collection
from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import Integer, Text, bindparam, case, cast, func, select

from application.knowledge.reports import DocumentView, Holdings, SegmentView
from domain.knowledge.document import IndexStatus, Stage
from domain.paging import Page, Paging
from infrastructure.postgres.rows import Rows, mine
from infrastructure.postgres.tables import documents, segments

d = documents.c

_MODEL = cast(bindparam("model"), Text)
_VECTORS = case((d.vector_model == _MODEL, d.vector_count), else_=0)
_STATUS = case(
    (d.stage == Stage.WAITING, IndexStatus.PENDING.value),
    (d.stage == Stage.FAILED, IndexStatus.FAILED.value),
    (d.stage == Stage.READING, IndexStatus.PROCESSING.value),
    (_MODEL.is_not(None) & (d.segment_count > _VECTORS), IndexStatus.PROCESSING.value),
    else_=IndexStatus.COMPLETED.value,
)
# Reading counts for a fifth: embedding takes the rest of the time.
_PROGRESS = case(
    (d.stage == Stage.READING, 5),
    (d.stage != Stage.READ, 0),
    (_MODEL.is_(None), 100),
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

    async def document(self, model: str | None, id: UUID) -> DocumentView:
        return await self.rows.one(DocumentView, "document", select(_VIEWS).where(v.id == id), model=model)

    async def job(self, model: str | None, id: UUID) -> DocumentView:
        return await self.rows.one(DocumentView, "job", select(_VIEWS).where(v.job_id == id), model=model)

    async def documents(
        self, model: str | None, paging: Paging, kb_id: UUID | None, status: IndexStatus | None
    ) -> Page[DocumentView]:
        query = select(_VIEWS).order_by(v.created_at.desc(), v.id)
        if kb_id:
            query = query.where(v.kb_id == kb_id)
        if status:
            query = query.where(v.status == status.value)
        return await self.rows.page(DocumentView, query, paging, model=model)

    async def segments(self, document_id: UUID, paging: Paging) -> Page[SegmentView]:
        s = segments.c
        query = select(cast(s.id, Text).label("id"), s.position, s.content, s.headings, s.page)
        query = query.where(mine(segments), s.document_id == document_id).order_by(s.position)
        return await self.rows.page(SegmentView, query, paging)

    async def holdings(self, model: str | None, kb_ids: Collection[UUID]) -> dict[UUID, Holdings]:
        by_status = [func.count().filter(v.status == status.value) for status in IndexStatus]
        query = select(v.kb_id, func.count(), func.sum(v.segment_count), func.sum(v.vector_count), *by_status)
        found = await self.rows.run(query.where(v.kb_id.in_(kb_ids)).group_by(v.kb_id), model=model)
        return dict.fromkeys(kb_ids, Holdings(0, 0, 0, dict.fromkeys(IndexStatus, 0))) | {
            id: Holdings(count, segment_count, vector_count, dict(zip(IndexStatus, statuses, strict=True)))
            for id, count, segment_count, vector_count, *statuses in found
        }
