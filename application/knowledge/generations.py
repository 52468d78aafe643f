from collections.abc import Collection
from dataclasses import dataclass
from uuid import uuid4

from application.models.tenant_models import TenantModels
from application.store import Store, Transaction
from domain.access.actor import Actor
from domain.errors import Unavailable
from domain.knowledge.jobs import CatchUp, DropGeneration, EmbedDocument, PruneVectors
from domain.knowledge.ports import VectorStore
from domain.knowledge.vector_index import Generation
from domain.models.embedding import Embedder, Embedders
from domain.models.settings import EmbeddingSettings

_RETRY_SECONDS = 15
_LAST_SEARCH_SECONDS = 5  # a search that began before the switch still reads the old generation


@dataclass(frozen=True)
class Generations:
    """Keeps a tenant's vectors in step with its embedding model.

    A new model's vectors are built beside the old ones, which are searched until the last document is done.
    """

    store: Store
    models: TenantModels
    embedders: Embedders
    vectors: VectorStore

    async def target(self, actor: Actor, *, try_model: bool = False) -> tuple[Generation, Embedder]:
        """The generation that vectors are to be made for, begun now if the model has changed."""
        while True:
            async with self.store.transaction(actor) as tx:
                settings, current = await self._wanted(tx), (await tx.vector_index.get()).target
            embedder = await self.embedders.open(settings.choice, settings.fallback)
            if (
                current
                and current.is_of(self.vectors.name, embedder.fingerprint)
                and current.settings == settings
                and not try_model
            ):
                return current, embedder
            try_model = False
            wanted = Generation(uuid4(), self.vectors.name, await self.embedders.describe(embedder), settings)
            async with self.store.transaction(actor) as tx:
                await self._aim(tx, actor, wanted)

    async def catch_up(self, job: CatchUp) -> None:
        actor = Actor.system(job.tenant_id)
        async with self.store.transaction(actor) as tx:
            index = await tx.vector_index.get()
            if index.target is None and not await tx.documents.lacking_vectors(None, limit=1):
                if index.trouble:
                    await self._set_trouble(tx, None)
                return
        if not await self.check_working(actor):
            return
        generation, _ = await self.target(actor)
        async with self.store.transaction(actor) as tx:
            await self._set_trouble(tx, None)
            for id in await tx.documents.lacking_vectors(generation.id):
                await tx.jobs.enqueue(EmbedDocument(job.tenant_id, id))
        await self.switch_if_built(actor)

    async def catch_up_everyone(self) -> None:
        async with self.store.transaction(Actor.system()) as tx:
            for tenant_id in await tx.tenants.ids():
                await tx.jobs.enqueue_once(CatchUp(tenant_id))

    async def check_working(self, actor: Actor) -> bool:
        """If the model or the store is down, notes why, and sees to it that the work is taken up again."""
        try:
            generation, _ = await self.target(actor, try_model=True)
            await self.vectors.put(actor, generation, [])
        except Unavailable as trouble:
            async with self.store.transaction(actor) as tx:
                await self._set_trouble(tx, trouble.message)
                await tx.jobs.enqueue_once(CatchUp(actor.tenant), _RETRY_SECONDS)
            return False
        return True

    async def switch_if_built(self, actor: Actor) -> None:
        async with self.store.transaction(actor) as tx:
            index = await tx.vector_index.get(lock=True)
            if index.building and not await tx.documents.lacking_vectors(index.building.id, limit=1):
                await _retire(tx, actor, index.switch_over())
                await tx.vector_index.save(index)

    async def prune(self, job: PruneVectors) -> None:
        actor = Actor.system(job.tenant_id)

        async def existing(keys: Collection[int]) -> set[int]:
            async with self.store.transaction(actor) as tx:
                return await tx.segments.existing(keys)

        async with self.store.transaction(actor) as tx:
            index = await tx.vector_index.get()
        for generation in (index.serving, index.building):
            if generation and generation.store == self.vectors.name:
                await self.vectors.prune(actor, generation, existing)

    async def drop(self, job: DropGeneration) -> None:
        await self.vectors.drop(Actor.system(job.tenant_id), job.generation_id)

    async def _wanted(self, tx: Transaction) -> EmbeddingSettings:
        return self.models.embedding_settings(await tx.model_settings.get())

    async def _aim(self, tx: Transaction, actor: Actor, wanted: Generation) -> None:
        index = await tx.vector_index.get(lock=True)
        if await self._wanted(tx) != wanted.settings:
            return  # changed again while the model was being tried
        if index.serving and index.serving.is_gone_behind(wanted):
            await _retire(tx, actor, index.switch_over())
        if (
            index.target
            and index.target.is_of(wanted.store, wanted.model.fingerprint)
            and index.target.model.resembles(wanted.model)
        ):
            index.target.settings = wanted.settings  # a new key or folder, but the same vectors
        else:
            await _retire(tx, actor, index.aim_at(wanted))
            await tx.jobs.enqueue_once(CatchUp(actor.tenant))
        await tx.vector_index.save(index)

    async def _set_trouble(self, tx: Transaction, trouble: str | None) -> None:
        index = await tx.vector_index.get(lock=True)
        if index.trouble != trouble:
            index.trouble = trouble
            await tx.vector_index.save(index)


async def _retire(tx: Transaction, actor: Actor, generation: Generation | None) -> None:
    if generation:
        await tx.jobs.enqueue_once(DropGeneration(actor.tenant, generation.id), _LAST_SEARCH_SECONDS)
