from dataclasses import dataclass, replace
from typing import Any, Generic
from uuid import UUID, uuid4

from application.store import Store
from domain.access.actor import Actor
from domain.access.roles import Permission
from domain.catalogue import E
from domain.clock import Clock
from domain.errors import Conflict
from domain.jobs import Job
from domain.paging import Page, Paging


@dataclass(frozen=True)
class Catalogue(Generic[E]):
    """Permission, tenant and version check, for every kind of entry that admins keep."""

    store: Store
    clock: Clock
    kind: type[E]
    to_read: Permission
    to_write: Permission
    after_deleting: type[Job] | None = None

    def draft(self, actor: Actor, **fields: Any) -> E:
        actor.require(self.to_write)
        return self.kind(id=uuid4(), created_at=self.clock.now(), **fields)

    async def create(self, actor: Actor, **fields: Any) -> E:
        entry = self.draft(actor, **fields)
        async with self.store.transaction(actor) as tx:
            await tx.entries(self.kind).add(entry)
        return entry

    async def get(self, actor: Actor, id: UUID) -> E:
        actor.require(self.to_read)
        async with self.store.transaction(actor) as tx:
            return await tx.entries(self.kind).get(id)

    async def page(self, actor: Actor, paging: Paging, **equal: object) -> Page[E]:
        actor.require(self.to_read)
        async with self.store.transaction(actor) as tx:
            return await tx.entries(self.kind).page(paging, **equal)

    async def update(self, actor: Actor, id: UUID, version: int | None = None, **changes: Any) -> E:
        actor.require(self.to_write)
        async with self.store.transaction(actor) as tx:
            entry = await tx.entries(self.kind).get(id, lock=True)
            if version not in (None, entry.version):
                message = f"Someone changed this after version {version}. Read it again."
                raise Conflict(message, "stale_version", field="version", current=entry.version)
            entry = replace(entry, version=entry.version + 1, **changes)
            await tx.entries(self.kind).save(entry)
        return entry

    async def delete(self, actor: Actor, id: UUID) -> None:
        actor.require(self.to_write)
        async with self.store.transaction(actor) as tx:
            await tx.entries(self.kind).remove(id)
            if self.after_deleting:
                await tx.jobs.enqueue_once(self.after_deleting(actor.tenant))
