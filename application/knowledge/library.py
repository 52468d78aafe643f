from collections.abc import Collection
from dataclasses import dataclass
from uuid import UUID

from application.knowledge.reports import DocumentView, Holdings
from application.store import Store
from domain.access.actor import Actor
from domain.access.roles import Permission
from domain.knowledge.document import IndexStatus
from domain.knowledge.knowledge_base import KnowledgeBase
from domain.knowledge.segment import StoredSegment
from domain.paging import Page, Paging


@dataclass(frozen=True)
class Library:
    """What a tenant's knowledge holds, and how far it is indexed."""

    store: Store

    async def document(self, actor: Actor, id: UUID) -> DocumentView:
        actor.require(Permission.READ_KNOWLEDGE)
        async with self.store.transaction(actor) as tx:
            return await tx.knowledge_reports.document(id)

    async def job(self, actor: Actor, id: UUID) -> DocumentView:
        actor.require(Permission.READ_KNOWLEDGE)
        async with self.store.transaction(actor) as tx:
            return await tx.knowledge_reports.job(id)

    async def documents(
        self, actor: Actor, paging: Paging, kb_id: UUID | None, status: IndexStatus | None, name: str | None
    ) -> Page[DocumentView]:
        actor.require(Permission.READ_KNOWLEDGE)
        async with self.store.transaction(actor) as tx:
            if kb_id:
                await tx.entries(KnowledgeBase).get(kb_id)
            return await tx.knowledge_reports.documents(paging, kb_id=kb_id, status=status, name=name)

    async def segments(self, actor: Actor, document_id: UUID, paging: Paging) -> Page[StoredSegment]:
        actor.require(Permission.READ_KNOWLEDGE)
        async with self.store.transaction(actor) as tx:
            await tx.knowledge_reports.document(document_id)
            return await tx.knowledge_reports.segments(document_id, paging)

    async def entries(self, actor: Actor, kb_id: UUID | None, paging: Paging) -> Page[StoredSegment]:
        actor.require(Permission.READ_KNOWLEDGE)
        async with self.store.transaction(actor) as tx:
            if kb_id:
                await tx.entries(KnowledgeBase).get(kb_id)
            return await tx.knowledge_reports.entries(kb_id, paging)

    async def holdings(self, actor: Actor, kb_ids: Collection[UUID]) -> dict[UUID, Holdings]:
        actor.require(Permission.READ_KNOWLEDGE)
        async with self.store.transaction(actor) as tx:
            return await tx.knowledge_reports.holdings(kb_ids)
