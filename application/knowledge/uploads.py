import asyncio
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID, uuid4

from application.knowledge.bases import TRANSCRIPTS, KnowledgeBases
from application.store import Store, Transaction
from domain.access.actor import Actor
from domain.access.roles import Permission
from domain.addresses import Web
from domain.clock import Clock
from domain.errors import Conflict, Invalid
from domain.knowledge.document import Document, DocumentKind, Stage
from domain.knowledge.jobs import PruneVectors, ReadDocument
from domain.knowledge.knowledge_base import KnowledgeBase
from domain.knowledge.transcript import transcript_file
from domain.knowledge.upload_rules import UploadRules
from domain.models.chat import Utterance
from domain.text import check_length, storable


@dataclass(frozen=True)
class Uploads:
    store: Store
    clock: Clock
    rules: UploadRules
    bases: KnowledgeBases
    web: Web

    async def upload(
        self,
        actor: Actor,
        file_name: str,
        content: bytes,
        kb_id: UUID | None = None,
        origin: str | None = None,
        replaces: UUID | None = None,
        discard_edits: bool = False,
    ) -> Document:
        actor.require(Permission.WRITE_KNOWLEDGE)
        name = self.rules.admit(file_name, len(content))
        check_length("origin", origin := storable(origin or ""), 2000, least=0)
        async with self.store.transaction(actor) as tx:
            old = await tx.documents.get(replaces) if replaces else None
            if old and kb_id not in (None, old.kb_id):
                raise Invalid("replaces names a document of another knowledge base.", field="replaces")
            base = await self.bases.to_add_to(tx, actor, old.kb_id if old else kb_id)
            return await self.add_in(tx, actor, base, name, content, origin or None, old, discard_edits)

    async def add_page(
        self, actor: Actor, url: str, kb_id: UUID | None = None, discard_edits: bool = False
    ) -> Document:
        """Adding an address again refreshes it."""
        actor.require(Permission.WRITE_KNOWLEDGE)
        check_length("url", url := url.strip().partition("#")[0], 2000)
        page = await self.web.fetch(url, self.rules.max_bytes)
        name = self.rules.admit_page(url, page.media_type, len(page.content))
        async with self.store.transaction(actor) as tx:
            base = await self.bases.to_add_to(tx, actor, kb_id)
            return await self.add_in(
                tx, actor, base, name, page.content, url, None, discard_edits, kind=DocumentKind.PAGE
            )

    async def add_transcript(
        self, actor: Actor, name: str, messages: Sequence[Utterance], kb_id: UUID | None, customer_id: str | None
    ) -> Document:
        check_length("name", name, 255)
        check_length("customerId", customer_id or "", 200, least=0)
        file = transcript_file(messages)
        async with self.store.transaction(actor) as tx:
            base = await self.bases.to_add_to(tx, actor, kb_id, TRANSCRIPTS)
            return await self.add_in(tx, actor, base, name, file, kind=DocumentKind.TRANSCRIPT, customer_id=customer_id)

    async def add_in(
        self,
        tx: Transaction,
        actor: Actor,
        base: KnowledgeBase,
        name: str,
        content: bytes,
        origin: str | None = None,
        old: Document | None = None,
        discard_edits: bool = False,
        **more: Any,
    ) -> Document:
        digest = (await asyncio.to_thread(hashlib.sha256, content)).digest()
        if origin and not old:
            old = await _outdated_at(tx, base, origin, digest)
        if old:
            old = await _only_predecessor(tx, old, digest, discard_edits)
        origins = list(dict.fromkeys([*(old.origins if old else ()), *([origin] if origin else ())]))
        # The same content is indexed once, however often it is sent, and from however many places.
        for same in await tx.documents.matching(kb_id=base.id, digest=digest):
            if old and old.id not in (same.id, same.replaces):
                if same.stage is Stage.FAILED:
                    raise Conflict(f"This content has failed to be read already, as {same.name}.", "already_exists")
                await tx.documents.remove(old)
                await tx.jobs.enqueue_once(PruneVectors(actor.tenant))
            same.origins = list(dict.fromkeys([*same.origins, *origins]))
            await tx.documents.save(same)
            if same.stage is Stage.FAILED and not same.edited:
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
            replaces=old.id if old else None,
            origins=origins,
            **more,
        )
        await tx.documents.add(document)
        await tx.files.put(document.id, content)
        await tx.jobs.enqueue(ReadDocument(actor.tenant, document.id, document.run))
        return document

    async def reparse(self, actor: Actor, id: UUID, discard_edits: bool = False) -> Document:
        actor.require(Permission.WRITE_KNOWLEDGE)
        async with self.store.transaction(actor) as tx:
            document = await tx.documents.get(id)
            document.check_rereadable(discard_edits)
            await _restart(tx, actor, document)
        return document

    async def delete(self, actor: Actor, id: UUID) -> None:
        actor.require(Permission.WRITE_KNOWLEDGE)
        async with self.store.transaction(actor) as tx:
            await tx.documents.remove(await tx.documents.get(id))
            await tx.jobs.enqueue_once(PruneVectors(actor.tenant))


async def _outdated_at(tx: Transaction, base: KnowledgeBase, origin: str, digest: bytes) -> Document | None:
    """What that place had before, unless another place still has it."""
    old = await tx.documents.from_origin(base.id, origin)
    if old and old.digest != digest and len(old.origins) > 1:
        old.origins.remove(origin)
        await tx.documents.save(old)
        return None
    return old


async def _only_predecessor(tx: Transaction, old: Document, digest: bytes, discard_edits: bool) -> Document:
    """The version that is being searched. Other unfinished successors of it give way to the newest."""
    old = await tx.documents.get(old.replaces) if old.replaces else old
    if old.digest != digest:
        old.check_rereadable(discard_edits)
    for rival in await tx.documents.matching(kb_id=old.kb_id, replaces=old.id):
        if rival.digest != digest:
            await tx.documents.remove(rival)
    return old


async def _restart(tx: Transaction, actor: Actor, document: Document) -> None:
    document.restart()
    await tx.documents.save(document)
    await tx.jobs.enqueue(ReadDocument(actor.tenant, document.id, document.run))
