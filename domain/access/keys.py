import hashlib
import secrets
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from domain.access.actor import Actor
from domain.access.roles import CHAT_ONLY
from domain.access.tenant import check_tenant_id
from domain.text import check_length


def new_secret() -> str:
    return "cw_" + secrets.token_urlsafe(32)


def digest_of(secret: str) -> bytes:
    # A secret has 256 random bits, so a slow password hash would add only latency.
    return hashlib.sha256(secret.encode()).digest()


def hint_of(secret: str) -> str:
    return f"cw_…{secret[-4:]}"


@dataclass(frozen=True, slots=True, kw_only=True)
class Key:
    """A user's key; without a user, a tenant's chat-only key; without a tenant too, a service key."""

    id: UUID
    name: str
    digest: bytes
    hint: str
    created_at: datetime
    tenant_id: str | None = None
    user_id: UUID | None = None
    tenant_ids: list[str] | None = None  # the tenants that a service key may name; None is any
    revoked_at: datetime | None = None

    def __post_init__(self) -> None:
        check_length("name", self.name, 200)
        for tenant_id in self.tenant_ids or ():
            check_tenant_id("tenantIds", tenant_id)

    def chat_actor(self) -> Actor:
        may_name = None if self.tenant_ids is None else frozenset(self.tenant_ids)
        return Actor(f"key:{self.id}", CHAT_ONLY, self.tenant_id, may_name)
