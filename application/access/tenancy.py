from dataclasses import dataclass

from application.store import Store
from domain.access.actor import Actor
from domain.access.change import Change
from domain.access.roles import Permission
from domain.access.tenant import Tenant
from domain.clock import Clock
from domain.paging import Page, Paging


@dataclass(frozen=True)
class Tenancy:
    store: Store
    clock: Clock

    async def create(self, actor: Actor, id: str, name: str) -> Tenant:
        actor.require(Permission.OPERATE)
        tenant = Tenant(id, name, self.clock.now())
        async with self.store.transaction(actor) as tx:
            await tx.tenants.add(tenant)
        return tenant

    async def page(self, actor: Actor, paging: Paging) -> Page[Tenant]:
        actor.require(Permission.OPERATE)
        async with self.store.transaction(actor) as tx:
            return await tx.tenants.page(paging)

    async def changes(self, actor: Actor, paging: Paging) -> Page[Change]:
        actor.require(Permission.READ_CHANGES)
        async with self.store.transaction(actor) as tx:
            return await tx.changes.page(paging)
