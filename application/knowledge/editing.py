from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID, uuid4

from application.knowledge.bases import KnowledgeBases
from application.store import Store, Transaction
from domain.access.actor import Actor
from domain.access.roles import Permission
from domain.clock import Clock
from domain.errors import Conflict, Invalid, NotFound
from domain.knowledge.document import Document, DocumentKind, Stage
from domain.knowledge.entry import QaEntry, identity_of
from domain.knowledge.jobs import EmbedDocument, PruneVectors
from domain.knowledge.ports import Segmenter
from domain.knowledge.segment import Segment, StoredSegment
from domain.knowledge.upload_rules import UploadRules
from domain.text import check_length

_ENTRIES = "Q&A"


@dataclass(frozen=True, slots=True)
class Imported:
    kb_id: UUID
    job_id: UUID
    created: int
    replaced: int


@dataclass(frozen=True)
class Editing:
    """Knowledge that is written by hand: corrections to segments, and question-and-answer entries.

    An entry is a segment of one document that each knowledge base keeps for them. A change is searchable by
    keyword when it returns; its vectors follow.
    """

    store: Store
    clock: Clock
    bases: KnowledgeBases
    segmenter: Segmenter
    rules: UploadRules

    async def edit_segment(
        self, actor: Actor, id: UUID, content: str | None = None, enabled: bool | None = None
    ) -> StoredSegment:
        stored = await self._segment(actor, id)
        if content is None:
            return await self._rewrite(actor, stored, None, enabled)
        check_length("content", content, 4000)
        if stored.entry:
            raise Invalid("This segment is an entry. Change it under /admin/kb/entries.", field="content")
        return await self._rewrite(actor, stored, replace(stored.segment, content=content), enabled)

    async def add_entry(self, actor: Actor, entry: QaEntry, kb_id: UUID | None) -> StoredSegment:
        actor.require(Permission.WRITE_KNOWLEDGE)
        segmented = await self.segmenter.analyse(_ENTRIES, [Segment.of(entry)])
        async with self.store.transaction(actor) as tx:
            document = await self._entries_document(tx, actor, kb_id)
            await _check_new_question(tx, document, entry, None)
            [id] = await tx.segments.append(document, segmented)
            await _reindex(tx, actor, document)
            return await tx.segments.get(id)

    async def import_entries(self, actor: Actor, file_name: str, content: bytes, kb_id: UUID | None) -> Imported:
        """All or nothing. An entry takes the place of one with the same question."""
        actor.require(Permission.WRITE_KNOWLEDGE)
        name = replace(self.rules, formats=("csv", "xlsx", "xls")).admit(file_name, len(content))
        entries = await self.segmenter.entries_in(name, content)
        segmented = await self.segmenter.analyse(_ENTRIES, [Segment.of(entry) for entry in entries])
        async with self.store.transaction(actor) as tx:
            document = await self._entries_document(tx, actor, kb_id)
            stored = {identity_of(one.question): one for one in await tx.segments.questions(document)}
            earlier = [stored.get(identity_of(entry.question)) for entry in entries]
            outdated = [one.id for one in earlier if one]
            await tx.segments.remove(document, outdated)
            for id, one in zip(await tx.segments.append(document, segmented), earlier, strict=True):
                if one and not one.enabled:
                    await tx.segments.enable(id, False)
            await _reindex(tx, actor, document)
        return Imported(document.kb_id, document.job_id, len(entries) - len(outdated), len(outdated))

    async def edit_entry(self, actor: Actor, id: UUID, enabled: bool | None = None, **changes: Any) -> StoredSegment:
        stored = await self._segment(actor, id)
        if stored.entry is None:
            raise NotFound("No such entry.")
        segment = Segment.of(replace(stored.entry, **changes)) if changes else None
        return await self._rewrite(actor, stored, segment, enabled)

    async def delete_entry(self, actor: Actor, id: UUID) -> None:
        stored = await self._segment(actor, id)
        if stored.entry is None:
            raise NotFound("No such entry.")
        async with self.store.transaction(actor) as tx:
            document = await tx.documents.get(stored.document_id)
            await tx.segments.remove(document, [id])
            await _reindex(tx, actor, document)

    async def _segment(self, actor: Actor, id: UUID) -> StoredSegment:
        actor.require(Permission.WRITE_KNOWLEDGE)
        async with self.store.transaction(actor) as tx:
            return await tx.segments.get(id)

    async def _rewrite(
        self, actor: Actor, stored: StoredSegment, segment: Segment | None, enabled: bool | None
    ) -> StoredSegment:
        if segment is None and enabled is None:
            return stored
        if segment:
            async with self.store.transaction(actor) as tx:
                name = (await tx.knowledge_reports.document(stored.document_id)).name
            [terms] = (await self.segmenter.analyse(name, [segment])).terms
        async with self.store.transaction(actor) as tx:
            document = await tx.documents.get(stored.document_id)
            document.check_editable(await tx.documents.matching(replaces=document.id))
            if (current := await tx.segments.get(stored.id)).key != stored.key:
                raise Conflict("Someone changed this a moment ago. Read it again.", "stale_version")
            if segment:
                if segment.entry:
                    await _check_new_question(tx, document, segment.entry, stored.id)
                await tx.segments.rewrite(current, segment, terms)
            if enabled is not None:
                await tx.segments.enable(stored.id, enabled)
            await _reindex(tx, actor, document)
            return await tx.segments.get(stored.id)

    async def _entries_document(self, tx: Transaction, actor: Actor, kb_id: UUID | None) -> Document:
        base = await self.bases.to_add_to(tx, actor, kb_id)
        for document in await tx.documents.matching(kb_id=base.id, digest=b""):
            return await tx.documents.get(document.id)
        document = Document(
            id=uuid4(),
            job_id=uuid4(),
            kb_id=base.id,
            name=_ENTRIES,
            size=0,
            digest=b"",
            created_at=self.clock.now(),
            kind=DocumentKind.ENTRIES,
            stage=Stage.READ,
        )
        await tx.documents.add(document)
        return document


async def _check_new_question(tx: Transaction, document: Document, entry: QaEntry, own_id: UUID | None) -> None:
    asked = identity_of(entry.question)
    for other in await tx.segments.questions(document):
        if other.id != own_id and identity_of(other.question) == asked:
            raise Conflict("An entry has this question already.", "already_exists", field="question", id=str(other.id))


async def _reindex(tx: Transaction, actor: Actor, document: Document) -> None:
    document.note_edit()
    await tx.segments.recount(document)
    await tx.documents.save(document)
    await tx.jobs.enqueue_once(EmbedDocument(actor.tenant, document.id))
    await tx.jobs.enqueue_once(PruneVectors(actor.tenant))
