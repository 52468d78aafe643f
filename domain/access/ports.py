from typing import Protocol
from uuid import UUID

from domain.access.change import Change
from domain.access.keys import Key
from domain.access.tenant import Tenant
from domain.access.user import User
from domain.paging import Page, Paging


class Tenants(Protocol):
    async def add(self, tenant: Tenant) -> None: ...

    async def exists(self, id: str) -> bool: ...

    async def page(self, paging: Paging) -> Page[Tenant]: ...

    async def ids(self) -> list[str]: ...


class Keys(Protocol):
    """The keys of the transaction's tenant; outside any tenant, the service keys."""

    async def add(self, key: Key) -> None: ...

    async def get(self, id: UUID) -> Key:
        """Locks it until the transaction ends."""

    async def page(self, paging: Paging) -> Page[Key]: ...

    async def save(self, key: Key) -> None: ...


class Credentials(Protocol):
    async def presented(self, digest: bytes) -> tuple[Key, User | None] | None:
        """The one read that comes before a tenant is known."""


class Changes(Protocol):
    """The store writes these by itself, so that no use case can forget to."""

    async def page(self, paging: Paging) -> Page[Change]: ...
