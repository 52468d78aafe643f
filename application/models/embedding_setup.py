from contextlib import suppress
from dataclasses import dataclass, replace

from application.knowledge.generations import Generations
from application.knowledge.reports import IndexProgress
from application.models.choosing import Chooser, Draft
from application.models.tenant_models import TenantModels
from application.store import Store
from domain.access.actor import Actor
from domain.access.roles import Permission
from domain.clock import Clock
from domain.errors import Invalid
from domain.knowledge.jobs import CatchUp
from domain.models.embedding import Embedders, EmbeddingUnavailable, Vector
from domain.models.providers import ModelChoice
from domain.models.settings import EmbeddingSettings, OnFailure

_DOWNLOAD_SECONDS = 45
_SAMPLE = "退货政策 / return policy"


@dataclass(frozen=True, slots=True)
class EmbeddingTrial:
    latency_ms: int
    dimensions: int | None = None
    error: str | None = None


@dataclass(frozen=True)
class EmbeddingSetup:
    store: Store
    clock: Clock
    chooser: Chooser
    models: TenantModels
    embedders: Embedders
    generations: Generations

    async def current(self, actor: Actor) -> tuple[EmbeddingSettings, IndexProgress]:
        """With its secrets masked."""
        chosen = self.models.embedding_settings(await self.chooser.settings(actor))
        async with self.store.transaction(actor) as tx:
            progress = await tx.knowledge_reports.progress()
        fallback = chosen.fallback and self.chooser.masked(chosen.fallback)
        return replace(chosen, choice=self.chooser.masked(chosen.choice), fallback=fallback), progress

    async def update(self, actor: Actor, draft: Draft, fallback: Draft | None, on_failure: OnFailure) -> None:
        """Only a model that works is saved: everything is about to be embedded with it."""
        earlier = self.models.embedding_settings(await self.chooser.settings(actor))
        choice = await self.chooser.choose(actor, draft, [earlier.choice, earlier.fallback])
        vector, standby = await self._working_sample(choice, "config"), None
        if fallback:
            standby = await self.chooser.choose(actor, fallback, [earlier.fallback, earlier.choice], "fallback.")
            other = await self._working_sample(standby, "fallback.config")
            if len(other) != len(vector) or sum(a * b for a, b in zip(vector, other, strict=True)) < 0.98:
                raise Invalid("The fallback must serve the same model: its vectors are others.", field="fallback")
        await self._save(actor, EmbeddingSettings(choice, standby, on_failure))

    async def reset(self, actor: Actor) -> None:
        actor.require(Permission.MANAGE_MODELS)
        await self._save(actor, None)

    async def test(self, actor: Actor, draft: Draft | None) -> EmbeddingTrial:
        earlier = self.models.embedding_settings(await self.chooser.settings(actor))
        choice = (
            await self.chooser.choose(actor, draft, [earlier.choice, earlier.fallback]) if draft else earlier.choice
        )
        began = self.clock.elapsed()
        try:
            dimensions, error = len(await self._sample(choice)), None
        except EmbeddingUnavailable as failure:
            dimensions, error = None, failure.message
        return EmbeddingTrial(round((self.clock.elapsed() - began) * 1000), dimensions, error)

    async def _sample(self, choice: ModelChoice) -> Vector:
        embedder = await self.embedders.open(choice, patience=_DOWNLOAD_SECONDS)
        return (await embedder.embed_passages([_SAMPLE]))[0]

    async def _working_sample(self, choice: ModelChoice, field: str) -> Vector:
        try:
            return await self._sample(choice)
        except EmbeddingUnavailable as error:
            raise Invalid(f"Nothing was changed. {error.message}", error.code, field=field) from error

    async def _save(self, actor: Actor, chosen: EmbeddingSettings | None) -> None:
        async with self.store.transaction(actor) as tx:
            await tx.model_settings.save(replace(await self.chooser.settings_to_change(tx), embedding=chosen))
            await tx.jobs.enqueue_once(CatchUp(actor.tenant))
        # The job would do this too, but the caller's next look should already show the rebuild.
        with suppress(EmbeddingUnavailable):
            await self.generations.target(actor, try_model=True)
