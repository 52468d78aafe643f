from dataclasses import dataclass, replace
from uuid import UUID, uuid4

from application.catalogue import Catalogue
from application.store import Store
from domain.access.actor import Actor
from domain.access.keys import Key, digest_of, hint_of, new_secret
from domain.access.roles import Permission, Role
from domain.access.user import User
from domain.clock import Clock
from domain.errors import Conflict
from domain.paging import Page, Paging


@dataclass(frozen=True)
class Keyring:
    """Inside a tenant it keeps that tenant's keys; outside, the service keys. A secret is returned once."""

    store: Store
    clock: Clock
    users: Catalogue[User]

    async def enrol(self, actor: Actor, name: str, role: Role) -> tuple[User, str]:
        user = self.users.draft(actor, name=name, role=role)
        key, secret = self._cut(actor, name, user.id)
        async with self.store.transaction(actor) as tx:
            await tx.entries(User).add(user)
            await tx.keys.add(key)
        return user, secret

    async def issue(
        self, actor: Actor, name: str, user_id: UUID | None = None, tenant_ids: list[str] | None = None
    ) -> tuple[Key, str]:
        _authorise(actor)
        key, secret = self._cut(actor, name, user_id, tenant_ids)
        async with self.store.transaction(actor) as tx:
            if user_id:
                await tx.entries(User).get(user_id, lock=True)
            await tx.keys.add(key)
        return key, secret

    async def page(self, actor: Actor, paging: Paging) -> Page[Key]:
        _authorise(actor)
        async with self.store.transaction(actor) as tx:
            return await tx.keys.page(paging)

    async def rotate(self, actor: Actor, id: UUID) -> tuple[Key, str]:
        """The key keeps its id, and with it the sessions that it owns."""
        _authorise(actor)
        secret = new_secret()
        async with self.store.transaction(actor) as tx:
            key = await tx.keys.get(id)
            if key.revoked_at:
                raise Conflict("This key has been revoked. Issue a new one.", "key_revoked")
            key = replace(key, digest=digest_of(secret), hint=hint_of(secret))
            await tx.keys.save(key)
        return key, secret

    async def revoke(self, actor: Actor, id: UUID) -> None:
        _authorise(actor)
        async with self.store.transaction(actor) as tx:
            key = await tx.keys.get(id)
            await tx.keys.save(replace(key, revoked_at=key.revoked_at or self.clock.now()))

    def _cut(
        self, actor: Actor, name: str, user_id: UUID | None, tenant_ids: list[str] | None = None
    ) -> tuple[Key, str]:
        secret = new_secret()
        key = Key(
            id=uuid4(),
            name=name,
            digest=digest_of(secret),
            hint=hint_of(secret),
            created_at=self.clock.now(),
            tenant_id=actor.tenant_id,
            user_id=user_id,
            tenant_ids=tenant_ids,
        )
        return key, secret


def _authorise(actor: Actor) -> None:
    actor.require(Permission.MANAGE_ACCESS if actor.tenant_id else Permission.OPERATE)
