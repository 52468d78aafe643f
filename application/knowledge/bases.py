from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

from application.catalogue import Catalogue
from application.store import Transaction
from domain.access.actor import Actor
from domain.addresses import AddressPolicy
from domain.errors import Invalid
from domain.knowledge.knowledge_base import Audience, KnowledgeBase, KnowledgeType, OutsideSource
from domain.models.providers import MASK, check_header_value, kept_secret
from domain.paging import Paging

GENERAL = {"type": KnowledgeType.GENERAL}
TRANSCRIPTS = {"name": "Transcripts", "type": KnowledgeType.FAQ, "audience": Audience.STAFF}


@dataclass(frozen=True, kw_only=True)
class KnowledgeBases(Catalogue[KnowledgeBase]):
    addresses: AddressPolicy
    outside_kinds: tuple[str, ...]

    async def create(self, actor: Actor, **fields: Any) -> KnowledgeBase:
        actor.require(self.to_write)
        if fields.get("source"):
            fields["source"] = await self._vetted(fields["source"], None)
        return await super().create(actor, **fields)

    async def update(self, actor: Actor, id: UUID, version: int | None = None, **changes: Any) -> KnowledgeBase:
        actor.require(self.to_write)
        if "source" in changes:
            earlier = (await self.get(actor, id)).source
            if bool(earlier) != bool(changes["source"]):
                raise Invalid("A knowledge base cannot gain or lose its source. Create another.", field="source")
            changes["source"] = earlier and await self._vetted(changes["source"], earlier)
        return await super().update(actor, id, version, **changes)

    async def to_add_to(
        self, tx: Transaction, actor: Actor, id: UUID | None, default: dict[str, Any] = GENERAL
    ) -> KnowledgeBase:
        """Locked. Without an id, the oldest one like `default`, which is created if there is none."""
        actor.require(self.to_write)
        bases = tx.entries(KnowledgeBase)
        if id is None:
            await tx.lock("default knowledge base")
            alike = [base for base in (await bases.page(Paging(page_size=200), **default)).items if not base.source]
            if not alike:
                alike.append(self.draft(actor, **{"name": "General", **default}))
                await bases.add(alike[0])
            audience = default.get("audience", Audience.PUBLIC)
            id = next((base.id for base in alike if base.enabled and base.audience is audience), None)
            if id is None:
                # Either guess could be wrong: hidden from customers, or shown to them.
                raise Invalid(f"Send kbId: {alike[0].name} is staff-only or disabled.", field="kbId")
        base = await bases.get(id, lock=True)
        base.check_keeps_documents()
        return base

    async def _vetted(self, source: OutsideSource, earlier: OutsideSource | None) -> OutsideSource:
        if source.kind not in self.outside_kinds:
            raise Invalid(f"source.kind must be one of: {', '.join(self.outside_kinds)}.", field="source.kind")
        await self.addresses.check(source.url, "source.url")
        check_header_value("source.apiKey", source.api_key or "")
        if source.api_key != MASK:
            return source
        stored = earlier.api_key if earlier and earlier.url == source.url else None
        return replace(source, api_key=kept_secret(stored, "source.apiKey"))
