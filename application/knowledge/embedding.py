from contextlib import suppress
from dataclasses import dataclass

from application.knowledge.generations import Generations
from application.knowledge.reading import GAVE_UP
from application.store import Store, Transaction
from domain.access.actor import Actor
from domain.errors import CasewrightError, NotFound, Unavailable
from domain.knowledge.document import Document, Stage
from domain.knowledge.jobs import DropGeneration, EmbedDocument, PruneVectors
from domain.knowledge.ports import Embedded, VectorStore
from domain.knowledge.segment import StoredSegment
from domain.models.embedding import Embedder, TextRefused

# A long document rejoins the back of the queue after each slice, so short ones are not stuck behind it.
_SLICE = 64


@dataclass(frozen=True)
class DocumentEmbedding:
    """The job that gives a document's segments their vectors. Doing any of it twice changes nothing."""

    store: Store
    generations: Generations
    vectors: VectorStore

    async def embed(self, job: EmbedDocument) -> None:
        actor = Actor.system(job.tenant_id)
        try:
            with suppress(NotFound):
                await self._embed_slice(actor, job)
        except Unavailable as error:
            if not await self.generations.check_working(actor):
                async with self.store.transaction(actor) as tx:
                    await _take_over(tx, actor, await tx.documents.get(job.document_id))
            elif isinstance(error, TextRefused):
                await self.give_up(job, error)
            else:
                raise  # it has passed: try again
        else:
            await self.generations.switch_if_built(actor)

    async def give_up(self, job: EmbedDocument, cause: CasewrightError = GAVE_UP) -> None:
        actor = Actor.system(job.tenant_id)
        async with self.store.transaction(actor) as tx:
            document = await tx.documents.get(job.document_id)
            if document.stage is Stage.READ:
                document.fail(CasewrightError(f"It could not be embedded. {cause.message}", cause.code))
                await tx.documents.save(document)
        await self.generations.switch_if_built(actor)

    async def _embed_slice(self, actor: Actor, job: EmbedDocument) -> None:
        generation, embedder = await self.generations.target(actor)
        async with self.store.transaction(actor) as tx:
            name = (await tx.documents.get(job.document_id)).name
            segments = await tx.segments.without_vectors(job.document_id, generation.id, _SLICE)
        if segments:
            embedded = await _embedded(embedder, name, segments)
            generation.model.check_made(embedded[0].sentences[0])
            await self.vectors.put(actor, generation, embedded)
        async with self.store.transaction(actor) as tx:
            document, index = await tx.documents.get(job.document_id), await tx.vector_index.get(lock=True)
            if not index.target or index.target.id != generation.id:
                # The model changed meanwhile, and these may have been written after their generation was dropped.
                if not index.serving or index.serving.id != generation.id:
                    await tx.jobs.enqueue_once(DropGeneration(actor.tenant, generation.id))
                await tx.jobs.enqueue_once(job)
                return
            await tx.segments.mark_embedded([segment.key for segment in segments], generation.id)
            document.generation_id = generation.id
            await tx.segments.recount(document, changed=False)
            await tx.documents.save(document)
            if document.vector_count < document.segment_count:
                await tx.jobs.enqueue_once(job)
            else:
                await _take_over(tx, actor, document)


async def _embedded(embedder: Embedder, name: str, segments: list[StoredSegment]) -> list[Embedded]:
    texts = [[sentence.text for sentence in stored.segment.sentences(name)] for stored in segments]
    distinct = list(dict.fromkeys(text for of_segment in texts for text in of_segment))
    vectors = dict(zip(distinct, await embedder.embed_passages(distinct), strict=True))
    return [
        Embedded(stored.key, stored.kb_id, [vectors[text] for text in of_segment])
        for stored, of_segment in zip(segments, texts, strict=True)
    ]


async def _take_over(tx: Transaction, actor: Actor, document: Document) -> None:
    """The document is as searchable as it can be, so the one that it replaces goes, in the same commit."""
    if document.replaces and document.stage is Stage.READ:
        await tx.documents.remove(await tx.documents.get(document.replaces))
        await tx.jobs.enqueue_once(PruneVectors(actor.tenant))
