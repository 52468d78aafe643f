from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from application.store import Store, Transaction
from domain.access.actor import Actor
from domain.access.roles import Permission
from domain.addresses import AddressPolicy
from domain.models.providers import ModelChoice, Provider, provider_named
from domain.models.settings import ModelSettings


@dataclass(frozen=True, slots=True)
class Draft:
    """A choice as an admin sent it: unchecked, and perhaps with masks for its secrets."""

    provider: str
    config: Mapping[str, Any]


@dataclass(frozen=True)
class Chooser:
    store: Store
    addresses: AddressPolicy
    providers: Sequence[Provider]

    async def settings(self, actor: Actor) -> ModelSettings:
        actor.require(Permission.MANAGE_MODELS)
        async with self.store.transaction(actor) as tx:
            return await tx.model_settings.get()

    async def settings_to_change(self, tx: Transaction) -> ModelSettings:
        await tx.lock("model settings")
        return await tx.model_settings.get()

    async def choose(
        self, actor: Actor, draft: Draft, earlier: Sequence[ModelChoice | None], field: str = ""
    ) -> ModelChoice:
        provider = provider_named(self.providers, draft.provider, f"{field}provider")
        if provider.operator_only:
            actor.require(Permission.OPERATE)
        choice = provider.choose(draft.config, [one for one in earlier if one], f"{field}config")
        for name, url in provider.addresses(choice).items():
            await self.addresses.check(url, f"{field}config.{name}")
        return choice

    def masked(self, choice: ModelChoice) -> ModelChoice:
        return provider_named(self.providers, choice.provider, "provider").masked(choice)
