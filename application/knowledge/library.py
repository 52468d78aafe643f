from collections.abc import Collection
from dataclasses import dataclass
from uuid import UUID

from application.knowledge.reports import DocumentView, Holdings, SegmentView
from application.store import Store
from domain.access.actor import Actor
from domain.access.roles import Permission
from domain.knowledge.document import IndexStatus
from domain.knowledge.knowledge_base import KnowledgeBase
from domain.models.embedding import Embeddings
from domain.paging import Page, Paging


@dataclass(frozen=True)
class Library:
    """What a tenant's knowledge holds, and how far it is indexed."""

    store: Store
    embeddings: Embeddings

    async def document(self, actor: Actor, id: UUID) -> DocumentView:
        actor.require(Permission.READ_KNOWLEDGE)
        async with self.store.transaction(actor) as tx:
            return await tx.knowledge_reports.document(self._model, id)

    async def job(self, actor: Actor, id: UUID) -> DocumentView:
        actor.require(Permission.READ_KNOWLEDGE)
        async with self.store.transaction(actor) as tx:
            return await tx.knowledge_reports.job(self._model, id)

    async def documents(
        self, actor: Actor, paging: Paging, kb_id: UUID | None, status: IndexStatus | None
    ) -> Page[DocumentView]:
        actor.require(Permission.READ_KNOWLEDGE)
        async with self.store.transaction(actor) as tx:
            if kb_id:
                await tx.entries(KnowledgeBase).get(kb_id)
            return await tx.knowledge_reports.documents(self._model, paging, kb_id, status)

    async def segments(self, actor: Actor, document_id: UUID, paging: Paging) -> Page[SegmentView]:
        actor.require(Permission.READ_KNOWLEDGE)
        async with self.store.transaction(actor) as tx:
            await tx.knowledge_reports.document(self._model, document_id)
            return await tx.knowledge_reports.segments(document_id, paging)

    async def holdings(self, actor: Actor, kb_ids: Collection[UUID]) -> dict[UUID, Holdings]:
        actor.require(Permission.READ_KNOWLEDGE)
        async with self.store.transaction(actor) as tx:
            return await tx.knowledge_reports.holdings(self._model, kb_ids)

    @property
    def _model(self) -> str | None:
        embedder = self.embeddings.embedder
        return embedder.model.fingerprint if embedder else None
