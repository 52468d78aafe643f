import hmac
from dataclasses import dataclass

from application.store import Store
from domain.access.actor import ROOT, Actor
from domain.access.keys import digest_of
from domain.errors import Invalid, NotFound, Unauthenticated

_NOBODY = Actor("nobody")


@dataclass(frozen=True)
class Authentication:
    store: Store
    root_digest: bytes

    async def identify(self, secret: str) -> Actor:
        digest = digest_of(secret)
        if hmac.compare_digest(digest, self.root_digest):
            return ROOT
        async with self.store.transaction(_NOBODY) as tx:
            found = await tx.credentials.presented(digest)
        if found is None or found[0].revoked_at:
            raise Unauthenticated("This key is unknown or has been revoked.")
        key, user = found
        if user is None or key.tenant_id is None:
            return key.chat_actor()
        if not user.enabled:
            raise Unauthenticated("This key's user is disabled.")
        return user.actor(key.tenant_id)

    async def enter(self, actor: Actor, tenant_id: str | None, field: str) -> Actor:
        """The actor inside the tenant that the request names in `field`, or else inside its key's own."""
        if tenant_id is None:
            if actor.tenant_id is None:
                raise Invalid(f"This key must name a tenant in {field}.", "tenant_required", field=field)
            return actor
        inside = actor.within(tenant_id, field)
        if actor.tenant_id is None:
            async with self.store.transaction(inside) as tx:
                if not await tx.tenants.exists(tenant_id):
                    message = f"{field} names the tenant {tenant_id}, which does not exist."
                    raise NotFound(message, "tenant_not_found", field=field)
        return inside
