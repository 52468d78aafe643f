from dataclasses import dataclass, fields
from functools import cache
from typing import Any, TypeVar

import msgspec
from sqlalchemy import ColumnElement, Executable, Result, Select, Table, bindparam, func, select
from sqlalchemy.ext.asyncio import AsyncConnection

from domain.errors import NotFound
from domain.paging import Page, Paging

T = TypeVar("T")
Query = Select[*tuple[Any, ...]]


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

    async def run(self, statement: Executable, **parameters: Any) -> Result[*tuple[Any, ...]]:
        return await self.connection.execute(statement, {"tenant": self.tenant_id, **parameters})

    async def insert(self, table: Table, *rows: dict[str, Any]) -> None:
        await self.connection.execute(table.insert(), [{**row, "tenant_id": self.tenant_id} for row in rows])

    async def update(self, table: Table, value: Any) -> None:
        columns = columns_of(value)
        await self.run(_update_by_id(table), row_id=columns.pop("id"), **columns)

    async def all(self, kind: type[T], statement: Executable, **parameters: Any) -> list[T]:
        result = await self.run(statement, **parameters)
        names = list(map(str, result.keys()))  # SQLAlchemy's are a subclass of str, which msgspec refuses
        return [msgspec.convert(dict(zip(names, row, strict=True)), kind) for row in result]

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
