from dataclasses import dataclass
from uuid import UUID

import msgspec
from sqlalchemy import select, text
from sqlalchemy.dialects.postgresql import insert

from domain.access.change import Change
from domain.access.keys import Key
from domain.access.tenant import Tenant
from domain.access.user import User
from domain.errors import Conflict
from domain.paging import Page, Paging
from infrastructure.postgres.rows import Query, Rows, columns_of, mine
from infrastructure.postgres.tables import changes, keys, tenants

_PRESENTED = text("SELECT (key).*, holder FROM presented_key(:digest)")
_TENANT = text("SELECT 1 FROM tenants WHERE id = :id")


@dataclass(frozen=True)
class TenantRows:
    rows: Rows

    async def add(self, tenant: Tenant) -> None:
        statement = insert(tenants).values(columns_of(tenant)).on_conflict_do_nothing().returning(tenants.c.id)
        if not (await self.rows.connection.execute(statement)).first():
            raise Conflict(f"The tenant {tenant.id} already exists.", "already_exists", field="id")

    async def exists(self, id: str) -> bool:
        return (await self.rows.run(_TENANT, id=id)).first() is not None

    async def page(self, paging: Paging) -> Page[Tenant]:
        return await self.rows.page(Tenant, tenants.select().order_by(tenants.c.id), paging)

    async def ids(self) -> list[str]:
        return list((await self.rows.run(select(tenants.c.id))).scalars())


@dataclass(frozen=True)
class KeyRows:
    rows: Rows

    async def add(self, key: Key) -> None:
        await self.rows.insert(keys, columns_of(key))

    async def get(self, id: UUID) -> Key:
        return await self.rows.one(Key, "key", self._visible().where(keys.c.id == id).with_for_update())

    async def page(self, paging: Paging) -> Page[Key]:
        return await self.rows.page(Key, self._visible().order_by(keys.c.created_at, keys.c.id), paging)

    async def save(self, key: Key) -> None:
        statement = keys.update().where(keys.c.tenant_id == self.rows.tenant_id, keys.c.id == key.id)
        await self.rows.connection.execute(statement.values(columns_of(key)))

    async def presented(self, digest: bytes) -> tuple[Key, User | None] | None:
        row = (await self.rows.run(_PRESENTED, digest=digest)).mappings().first()
        if row is None:
            return None
        return msgspec.convert(dict(row), Key), msgspec.convert(row["holder"], User | None)

    def _visible(self) -> Query:
        # Not `mine`: outside a tenant this has to read IS NULL.
        return keys.select().where(keys.c.tenant_id == self.rows.tenant_id)


@dataclass(frozen=True)
class ChangeRows:
    rows: Rows

    async def page(self, paging: Paging) -> Page[Change]:
        query = changes.select().where(mine(changes)).order_by(changes.c.id.desc())
        return await self.rows.page(Change, query, paging)
