"""The jobs that make a document searchable.

Each may be killed, repeated or overtaken at any point, so each checks the document again, under its lock,
in the transaction that writes. A document that was deleted meanwhile raises NotFound, which ends the job.
"""

from dataclasses import dataclass

from application.store import Store
from domain.access.actor import Actor
from domain.errors import CasewrightError, Unavailable
from domain.knowledge.jobs import EmbedDocument, ReadDocument
from domain.knowledge.knowledge_base import KnowledgeBase
from domain.knowledge.ports import Segmenter, VectorStore
from domain.knowledge.reading import Unreadable
from domain.models.embedding import Embedder, Embeddings

# A long document rejoins the back of the queue after each slice, so short ones are not stuck behind it.
_SLICE = 128


@dataclass(frozen=True)
class Indexing:
    store: Store
    segmenter: Segmenter
    embeddings: Embeddings
    vectors: VectorStore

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
            cut = await self.segmenter.segment(document.name, content, base.chunk_size, base.chunk_overlap)
        except Unreadable as cause:
            await self._fail(job, cause)
            return
        async with self.store.transaction(actor) as tx:
            document = await tx.documents.get(job.document_id)
            if document.awaits_reading(job.run):
                await tx.segments.replace(document, cut)
                document.finish_reading(len(cut.segments), cut.warnings)
                await tx.documents.save(document)
                await tx.jobs.enqueue(EmbedDocument(job.tenant_id, document.id, job.run))

    async def embed(self, job: EmbedDocument) -> None:
        actor, embedder = Actor.system(job.tenant_id), self._embedder()
        model = embedder.model.fingerprint
        async with self.store.transaction(actor) as tx:
            document = await tx.documents.get(job.document_id)
            if not document.awaits_vectors(job.run, model):
                return
            done = document.vectors(model)
            segments = await tx.segments.following(document.id, done, _SLICE)
        vectors = await embedder.embed_passages([s.in_context(document.name) for s in segments.values()])
        await self.vectors.put(actor, embedder.model, dict(zip(segments, vectors, strict=True)))
        async with self.store.transaction(actor) as tx:
            document = await tx.documents.get(job.document_id)
            if document.awaits_vectors(job.run, model) and document.vectors(model) == done:
                document.add_vectors(model, len(segments))
                await tx.documents.save(document)
                if document.awaits_vectors(job.run, model):
                    await tx.jobs.enqueue(job)

    async def catch_up(self) -> None:
        """Queues every document whose vectors were made by another model."""
        model = self._embedder().model.fingerprint
        async with self.store.transaction(Actor.system()) as tx:
            tenant_ids = await tx.tenants.ids()
        for tenant_id in tenant_ids:
            async with self.store.transaction(Actor.system(tenant_id)) as tx:
                for document in await tx.documents.with_vectors_not_of(model):
                    await tx.jobs.enqueue(EmbedDocument(tenant_id, document.id, document.run))

    async def give_up(self, job: ReadDocument | EmbedDocument) -> None:
        message = "Indexing failed again and again; the server's log has the cause. Re-parse to try anew."
        await self._fail(job, CasewrightError(message))

    async def _fail(self, job: ReadDocument | EmbedDocument, cause: CasewrightError) -> None:
        async with self.store.transaction(Actor.system(job.tenant_id)) as tx:
            document = await tx.documents.get(job.document_id)
            if document.run == job.run:
                document.fail(cause)
                await tx.documents.save(document)

    def _embedder(self) -> Embedder:
        if self.embeddings.embedder is None:
            raise Unavailable("No embedding model is loaded.")
        return self.embeddings.embedder
