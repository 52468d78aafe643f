from dataclasses import dataclass, fields
from functools import cache
from typing import Any, TypeVar

import msgspec
from sqlalchemy import ColumnElement, Executable, Result, Select, Table, bindparam, func, select, text
from sqlalchemy.ext.asyncio import AsyncConnection

from domain.errors import NotFound
from domain.paging import Page, Paging
from infrastructure.postgres.vault import Vault

T = TypeVar("T")
Query = Select[*tuple[Any, ...]]

_LOCK = text("SELECT pg_advisory_xact_lock(hashtextextended(:name, 0))")
# JSON in a column of such a name passes through the vault on its way in and out.
_HOLDING_SECRETS = frozenset({"source"})


def mine(table: Table) -> ColumnElement[bool]:
    """The first wall between tenants: every statement has it. `Rows` supplies the value."""
    return table.c.tenant_id == bindparam("tenant")


@cache
def _update_by_id(table: Table) -> Executable:
    return table.update().where(mine(table), table.c.id == bindparam("row_id"))


def columns_of(value: Any) -> dict[str, Any]:
    return {field.name: getattr(value, field.name) for field in fields(value)}


@dataclass(frozen=True, slots=True)
class Rows:
    """A connection inside one tenant's transaction. Rows become domain values by their column names."""

    connection: AsyncConnection
    tenant_id: str | None
    vault: Vault

    async def run(self, statement: Executable, **parameters: Any) -> Result[*tuple[Any, ...]]:
        return await self.connection.execute(statement, {"tenant": self.tenant_id, **parameters})

    async def lock(self, name: str) -> None:
        await self.run(_LOCK, name=f"{self.tenant_id}/{name}")

    async def insert(self, table: Table, *rows: dict[str, Any]) -> None:
        given = [{**self._sealed(row), "tenant_id": self.tenant_id} for row in rows]
        await self.connection.execute(table.insert(), given)

    async def update(self, table: Table, value: Any) -> None:
        columns = self._sealed(columns_of(value))
        await self.run(_update_by_id(table), row_id=columns.pop("id"), **columns)

    async def all(self, kind: type[T], statement: Executable, **parameters: Any) -> list[T]:
        result = await self.run(statement, **parameters)
        names = list(map(str, result.keys()))  # SQLAlchemy's are a subclass of str, which msgspec refuses
        found = [dict(zip(names, row, strict=True)) for row in result]
        for name in _HOLDING_SECRETS.intersection(names):
            for row in found:
                row[name] = self.vault.unsealed(row[name], self.tenant_id)
        return [msgspec.convert(row, kind) for row in found]

    async def one(self, kind: type[T], noun: str, statement: Executable, **parameters: Any) -> T:
        found = await self.all(kind, statement, **parameters)
        if not found:
            raise NotFound(f"No such {noun}.")
        return found[0]

    async def page(self, kind: type[T], query: Query, paging: Paging, **parameters: Any) -> Page[T]:
        count = select(func.count()).select_from(query.order_by(None).subquery())
        total = (await self.run(count, **parameters)).scalar_one()
        items = await self.all(kind, query.limit(paging.page_size).offset(paging.offset), **parameters)
        return Page(items, total, paging.page, paging.page_size)

    def _sealed(self, row: dict[str, Any]) -> dict[str, Any]:
        return row | {name: self.vault.sealed(row[name], self.tenant_id) for name in _HOLDING_SECRETS & row.keys()}
