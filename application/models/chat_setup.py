from dataclasses import dataclass, replace
from datetime import datetime

from application.models.choosing import Chooser, Draft
from application.models.tenant_models import TenantModels
from application.store import Store
from domain.access.actor import Actor
from domain.access.roles import Permission
from domain.clock import Clock, check_zoned
from domain.errors import Invalid
from domain.models.chat import LlmRequest, ModelUnavailable, Usage, Utterance, complete
from domain.models.settings import ChatSettings, UsageTotal
from domain.text import check_length


@dataclass(frozen=True, slots=True)
class ChatTrial:
    latency_ms: int
    response: str | None = None
    usage: Usage | None = None
    error: str | None = None


@dataclass(frozen=True)
class ChatSetup:
    store: Store
    clock: Clock
    chooser: Chooser
    models: TenantModels

    async def current(self, actor: Actor) -> ChatSettings | None:
        """With its secrets masked."""
        chosen = self.models.chat_settings(await self.chooser.settings(actor))
        if chosen is None:
            return None
        fallback = chosen.fallback and self.chooser.masked(chosen.fallback)
        return replace(chosen, choice=self.chooser.masked(chosen.choice), fallback=fallback)

    async def update(self, actor: Actor, draft: Draft, fallback: Draft | None, calls_per_minute: int | None) -> None:
        earlier = await self.chooser.settings(actor)
        known, standby = earlier.chat_choices, earlier.chat.fallback if earlier.chat else None
        choice = await self.chooser.choose(actor, draft, known)
        second = await self.chooser.choose(actor, fallback, [standby, *known], "fallback.") if fallback else None
        async with self.store.transaction(actor) as tx:
            settings = await self.chooser.settings_to_change(tx)
            last = {one.provider: one for one in reversed(settings.chat_choices) if one.provider != choice.provider}
            chat = ChatSettings(choice, second, calls_per_minute)
            await tx.model_settings.save(replace(settings, chat=chat, earlier_chat=list(last.values())))

    async def reset(self, actor: Actor) -> None:
        actor.require(Permission.MANAGE_MODELS)
        async with self.store.transaction(actor) as tx:
            settings = await self.chooser.settings_to_change(tx)
            await tx.model_settings.save(replace(settings, chat=None, earlier_chat=[]))

    async def test(self, actor: Actor, draft: Draft | None, prompt: str) -> ChatTrial:
        """Of the draft, or else of the model in use. Never of its fallback, which would hide a failure."""
        settings = await self.chooser.settings(actor)
        check_length("prompt", prompt, 1000)
        if draft:
            chosen: ChatSettings | None = ChatSettings(await self.chooser.choose(actor, draft, settings.chat_choices))
        else:
            chosen = self.models.chat_settings(settings)
        if chosen is None:
            raise Invalid("No chat model is set. Send a provider and its config to try.", field="provider")
        model, began = self.models.metered(actor, replace(chosen, fallback=None)), self.clock.elapsed()
        try:
            text, finished = await complete(model, LlmRequest("Reply briefly.", (Utterance("user", prompt),), 256))
        except ModelUnavailable as error:
            said = "" if chosen.choice.by_operator else error.provider_said
            return ChatTrial(round((self.clock.elapsed() - began) * 1000), error=f"{error.message} {said}".strip())
        return ChatTrial(round((self.clock.elapsed() - began) * 1000), text, finished.usage)

    async def usage(self, actor: Actor, start: datetime | None, end: datetime | None) -> list[UsageTotal]:
        actor.require(Permission.MANAGE_MODELS)
        check_zoned(start_time=start, end_time=end)
        async with self.store.transaction(actor) as tx:
            return await tx.usage.totals(start, end)
