import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass

from application.store import Store
from domain.access.actor import Actor
from domain.clock import Clock
from domain.errors import Invalid, RateLimited
from domain.models.chat import ChatModel, ChatModels, Finished, LlmRequest, Piece, Usage
from domain.models.providers import ModelChoice
from domain.models.settings import ChatSettings, EmbeddingSettings, ModelSettings


@dataclass(frozen=True)
class TenantModels:
    """Which models a tenant gets: its own choice, or else the server's."""

    store: Store
    clock: Clock
    chat_models: ChatModels
    default_chat: ModelChoice | None
    default_embedding: ModelChoice
    calls_per_minute: int | None  # the operator's limit for each tenant

    def chat_settings(self, settings: ModelSettings) -> ChatSettings | None:
        return settings.chat or (ChatSettings(self.default_chat) if self.default_chat else None)

    def embedding_settings(self, settings: ModelSettings) -> EmbeddingSettings:
        return settings.embedding or EmbeddingSettings(self.default_embedding)

    def chat(self, actor: Actor, settings: ModelSettings, provider: str | None = None) -> ChatModel | None:
        chosen = self.chat_settings(settings)
        if provider is None:
            return self.metered(actor, chosen) if chosen else None
        for choice in (*settings.chat_choices, self.default_chat):
            if choice and choice.provider == provider:
                return self.metered(actor, ChatSettings(choice, None, chosen.calls_per_minute if chosen else None))
        raise Invalid(f"No settings are saved for the provider {provider}.", field="llm_provider")

    def metered(self, actor: Actor, chosen: ChatSettings) -> ChatModel:
        limit = min(filter(None, (chosen.calls_per_minute, self.calls_per_minute)), default=None)
        return _Metered(self.chat_models.open(chosen.choice, chosen.fallback), self.store, self.clock, actor, limit)


@dataclass(frozen=True)
class _Metered:
    model: ChatModel
    store: Store
    clock: Clock
    actor: Actor
    calls_per_minute: int | None

    @property
    def name(self) -> str:
        return self.model.name

    async def stream(self, request: LlmRequest) -> AsyncGenerator[Piece, None]:
        await self._admit()
        said, finished = [], None
        try:
            async with aclosing(self.model.stream(request)) as pieces:
                async for piece in pieces:
                    if isinstance(piece, str):
                        said.append(piece)
                    elif isinstance(piece, Finished):
                        finished = piece
                    yield piece
        finally:
            # A reply that was abandoned is billed all the same.
            if finished or said:
                spent = finished or Finished(self.name, Usage.guessed(request, "".join(said)))
                await asyncio.shield(self._record(spent))

    async def _admit(self) -> None:
        if self.calls_per_minute is None:
            return
        now = self.clock.now()
        async with self.store.transaction(self.actor) as tx:
            calls = await tx.usage.count_call(now.replace(second=0, microsecond=0))
        if calls > self.calls_per_minute:
            message = f"This tenant may call its chat model {self.calls_per_minute} times a minute."
            raise RateLimited(message, limit=self.calls_per_minute, retryAfter=60 - now.second)

    async def _record(self, spent: Finished) -> None:
        async with self.store.transaction(self.actor) as tx:
            await tx.usage.record(self.clock.now(), spent.model, spent.usage)
