import asyncio
import hashlib
from dataclasses import dataclass
from uuid import UUID, uuid4

from application.catalogue import Catalogue
from application.store import Store, Transaction
from domain.access.actor import Actor
from domain.access.roles import Permission
from domain.clock import Clock
from domain.knowledge.document import Document, Stage, UploadRules
from domain.knowledge.jobs import ReadDocument
from domain.knowledge.knowledge_base import KnowledgeBase, KnowledgeType
from domain.paging import Paging


@dataclass(frozen=True)
class Uploads:
    store: Store
    clock: Clock
    rules: UploadRules
    knowledge_bases: Catalogue[KnowledgeBase]

    async def upload(self, actor: Actor, file_name: str, content: bytes, kb_id: UUID | None) -> Document:
        async with self.store.transaction(actor) as tx:
            return await self.upload_in(tx, actor, file_name, content, kb_id)

    async def upload_in(
        self, tx: Transaction, actor: Actor, file_name: str, content: bytes, kb_id: UUID | None
    ) -> Document:
        actor.require(Permission.WRITE_KNOWLEDGE)
        name = self.rules.admit(file_name, len(content))
        digest = (await asyncio.to_thread(hashlib.sha256, content)).digest()
        base = await tx.entries(KnowledgeBase).get(kb_id or await self._general_base(tx, actor), lock=True)
        # A retried upload must not double every passage.
        if same := await tx.documents.with_digest(base.id, digest):
            if same.stage is Stage.FAILED:
                same.name = name  # a wrong extension may be why it failed
                await _restart(tx, actor, same)
            return same
        document = Document(
            id=uuid4(),
            job_id=uuid4(),
            kb_id=base.id,
            name=name,
            size=len(content),
            digest=digest,
            created_at=self.clock.now(),
        )
        await tx.documents.add(document)
        await tx.files.put(document.id, content)
        await tx.jobs.enqueue(ReadDocument(actor.tenant, document.id, document.run))
        return document

    async def reparse(self, actor: Actor, id: UUID) -> Document:
        actor.require(Permission.WRITE_KNOWLEDGE)
        async with self.store.transaction(actor) as tx:
            document = await tx.documents.get(id)
            await _restart(tx, actor, document)
        return document

    async def delete(self, actor: Actor, id: UUID) -> None:
        actor.require(Permission.WRITE_KNOWLEDGE)
        async with self.store.transaction(actor) as tx:
            await tx.documents.remove(await tx.documents.get(id))

    async def _general_base(self, tx: Transaction, actor: Actor) -> UUID:
        await tx.lock("general knowledge base")
        general = await tx.entries(KnowledgeBase).page(Paging(page_size=1), type=KnowledgeType.GENERAL)
        if general.items:
            return general.items[0].id
        base = self.knowledge_bases.draft(actor, name="General", type=KnowledgeType.GENERAL)
        await tx.entries(KnowledgeBase).add(base)
        return base.id


async def _restart(tx: Transaction, actor: Actor, document: Document) -> None:
    document.restart()
    await tx.documents.save(document)
    await tx.jobs.enqueue(ReadDocument(actor.tenant, document.id, document.run))
