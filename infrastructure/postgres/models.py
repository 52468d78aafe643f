from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Generic, TypeVar

import msgspec
from sqlalchemy import TextClause, text

from domain.knowledge.vector_index import VectorIndex
from domain.models.chat import Usage
from domain.models.settings import ModelSettings, UsageTotal
from infrastructure.postgres.rows import Rows, columns_of

T = TypeVar("T")

_COUNT_CALL = text("""
    INSERT INTO call_rates AS rate VALUES (:tenant, :minute, 1)
    ON CONFLICT (tenant_id) DO UPDATE
    SET minute = greatest(rate.minute, :minute), calls = CASE WHEN rate.minute < :minute THEN 1 ELSE rate.calls + 1 END
    RETURNING calls
""")
_RECORD = text("""
    INSERT INTO model_calls VALUES (:tenant, :at, :model, :prompt_tokens, :completion_tokens, :estimated, :cost)
""")
_TOTALS = text("""
    SELECT model, count(*) AS calls, count(*) FILTER (WHERE estimated) AS estimated_calls, sum(cost) AS cost,
           sum(prompt_tokens)::bigint AS prompt_tokens, sum(completion_tokens)::bigint AS completion_tokens
    FROM model_calls
    WHERE tenant_id = :tenant AND at >= coalesce(CAST(:start AS timestamptz), '-infinity')
      AND at <= coalesce(CAST(:end AS timestamptz), 'infinity')
    GROUP BY model ORDER BY model
""")


class _OnePerTenant(Generic[T]):
    """A value that each tenant has one of, kept as JSON."""

    def __init__(self, rows: Rows, table: str, kind: type[T]) -> None:
        self._rows, self._table, self._kind = rows, table, kind

    async def get(self, *, lock: bool = False) -> T:
        if lock:
            await self._rows.lock(self._table)  # not a row lock: there may be no row yet
        value = (await self._rows.run(_statements(self._table)[0])).scalar()
        return msgspec.convert(self._rows.vault.unsealed(value or {}, self._rows.tenant_id), self._kind)

    async def save(self, value: T, /) -> None:
        sealed = self._rows.vault.sealed(value, self._rows.tenant_id)
        await self._rows.run(_statements(self._table)[1], value=msgspec.json.encode(sealed).decode())


@cache
def _statements(table: str) -> tuple[TextClause, TextClause]:
    return text(f"SELECT value FROM {table} WHERE tenant_id = :tenant"), text(
        f"INSERT INTO {table} VALUES (:tenant, CAST(:value AS jsonb))"
        " ON CONFLICT (tenant_id) DO UPDATE SET value = excluded.value"
    )


class ModelSettingsRows(_OnePerTenant[ModelSettings]):
    def __init__(self, rows: Rows) -> None:
        super().__init__(rows, "model_settings", ModelSettings)


class VectorIndexRows(_OnePerTenant[VectorIndex]):
    def __init__(self, rows: Rows) -> None:
        super().__init__(rows, "vector_indexes", VectorIndex)


@dataclass(frozen=True)
class UsageRows:
    rows: Rows

    async def count_call(self, minute: datetime) -> int:
        return int((await self.rows.run(_COUNT_CALL, minute=minute)).scalar_one())

    async def record(self, at: datetime, model: str, usage: Usage) -> None:
        await self.rows.run(_RECORD, at=at, model=model, **columns_of(usage))

    async def totals(self, start: datetime | None, end: datetime | None) -> list[UsageTotal]:
        return await self.rows.all(UsageTotal, _TOTALS, start=start, end=end)
