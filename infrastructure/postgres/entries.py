from dataclasses import dataclass
from typing import Generic
from uuid import UUID

from sqlalchemy import Table

from domain.access.user import User
from domain.catalogue import E, Entry
from domain.knowledge.knowledge_base import KnowledgeBase
from domain.paging import Page, Paging
from infrastructure.postgres import tables
from infrastructure.postgres.rows import Rows, columns_of, mine

_TABLES: dict[type[Entry], Table] = {User: tables.users, KnowledgeBase: tables.knowledge_bases}


@dataclass(frozen=True)
class EntryRows(Generic[E]):
    rows: Rows
    kind: type[E]

    @property
    def _table(self) -> Table:
        return _TABLES[self.kind]

    async def add(self, entry: E) -> None:
        await self.rows.insert(self._table, columns_of(entry))

    async def get(self, id: UUID, *, lock: bool = False) -> E:
        table = self._table
        query = table.select().where(mine(table), table.c.id == id)
        noun = table.name.replace("_", " ").removesuffix("s")
        return await self.rows.one(self.kind, noun, query.with_for_update(key_share=True) if lock else query)

    async def page(self, paging: Paging, **equal: object) -> Page[E]:
        table = self._table
        filters = [table.c[name] == value for name, value in equal.items() if value is not None]
        query = table.select().where(mine(table), *filters).order_by(table.c.created_at, table.c.id)
        return await self.rows.page(self.kind, query, paging)

    async def save(self, entry: E) -> None:
        await self.rows.update(self._table, entry)

    async def remove(self, id: UUID) -> None:
        await self.get(id, lock=True)
        await self.rows.run(self._table.delete().where(mine(self._table), self._table.c.id == id))
