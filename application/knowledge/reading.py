from dataclasses import dataclass

from application.store import Store, Transaction
from domain.access.actor import Actor
from domain.errors import CasewrightError
from domain.knowledge.document import Document
from domain.knowledge.jobs import EmbedDocument, PruneVectors, ReadDocument
from domain.knowledge.knowledge_base import KnowledgeBase
from domain.knowledge.ports import Segmenter
from domain.knowledge.reading import Unreadable

GAVE_UP = CasewrightError("Indexing failed again and again; the server's log has the cause. Re-parse to try anew.")


@dataclass(frozen=True)
class DocumentReading:
    """The job that makes a document searchable by keyword.

    It may be killed, repeated or overtaken at any point, so it checks the document again, under its lock, in the
    transaction that writes. A document that was deleted meanwhile raises NotFound, which ends the job.
    """

    store: Store
    segmenter: Segmenter

    async def read(self, job: ReadDocument) -> None:
        actor = Actor.system(job.tenant_id)
        async with self.store.transaction(actor) as tx:
            document = await tx.documents.get(job.document_id)
            if not document.awaits_reading(job.run):
                return
            document.begin_reading()
            await tx.documents.save(document)
            base = await tx.entries(KnowledgeBase).get(document.kb_id)
            content = await tx.files.get(document.id)
        try:
            segmented = await self.segmenter.segment(document, content, base)
        except Unreadable as cause:
            await self.give_up(job, cause)
            return
        async with self.store.transaction(actor) as tx:
            document = await tx.documents.get(job.document_id)
            if not document.awaits_reading(job.run):
                return
            if document.segment_count:
                await tx.segments.remove(document)
                await tx.jobs.enqueue_once(PruneVectors(job.tenant_id))
            await tx.segments.append(document, segmented)
            await tx.segments.recount(document)
            document.finish_reading([*segmented.warnings, *await _namesakes(tx, document)])
            await tx.documents.save(document)
            await tx.jobs.enqueue(EmbedDocument(job.tenant_id, document.id))

    async def give_up(self, job: ReadDocument, cause: CasewrightError = GAVE_UP) -> None:
        async with self.store.transaction(Actor.system(job.tenant_id)) as tx:
            document = await tx.documents.get(job.document_id)
            if document.awaits_reading(job.run):
                document.fail(cause)
                await tx.documents.save(document)


async def _namesakes(tx: Transaction, document: Document) -> list[str]:
    """A name alone does not prove that a file is a new version, so nothing is deleted on its account."""
    if document.origins or document.replaces:
        return []
    return [
        f"An older document, {older.id}, has the same name. If this is its new version, delete that one."
        for older in (await tx.documents.matching(kb_id=document.kb_id, name=document.name))[:1]
        if older.id != document.id
    ]
