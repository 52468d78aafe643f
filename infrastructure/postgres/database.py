import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import lru_cache
from typing import Any

import msgspec
import psycopg
import structlog
from pgvector.psycopg import register_vector_async
from psycopg import sql
from sqlalchemy import exc
from sqlalchemy.ext.asyncio import AsyncConnection, create_async_engine

from domain.access.actor import Actor
from domain.errors import Unavailable
from domain.health import Check, Condition
from infrastructure.postgres.rows import Rows
from infrastructure.postgres.vault import Vault

log = structlog.get_logger()

# All three end with the transaction, so a pooled connection carries nothing over to the next. Sent with BEGIN as
# one message, which saves a third of a short transaction's round trips.
_ENTER = sql.SQL(
    "BEGIN; SELECT set_config('role', (session_user || '_app')::name, true),"
    " set_config('casewright.tenant', {}, true), set_config('casewright.actor', {}, true)"
)


class _BinaryCursor(psycopg.AsyncCursor[Any]):
    """Vectors and terms would otherwise travel as hexadecimal text."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.format = psycopg.pq.Format.BINARY


class Database:
    def __init__(self, url: str, pool_size: int, vault: Vault) -> None:
        self._url, self._vault = url, vault
        self._engine = create_async_engine(
            "postgresql+psycopg://",
            async_creator=self._connect_for_pool,
            pool_size=pool_size,
            max_overflow=0,
            json_serializer=msgspec.json.encode,
            hide_parameters=True,  # errors are logged, and parameters hold customers' words
        )

    @asynccontextmanager
    async def transaction(self, actor: Actor) -> AsyncIterator[Rows]:
        try:
            async with self._engine.connect() as connection:
                await _enter(connection, actor)
                yield Rows(connection, actor.tenant_id, self._vault)
                await connection.commit()
        except (exc.OperationalError, exc.TimeoutError, psycopg.OperationalError) as error:
            log.warning("database unavailable", cause=str(error).partition("\n")[0])
            raise Unavailable("The database is not available.", "database_unavailable") from error

    async def connect_as_owner(self) -> psycopg.AsyncConnection[Any]:
        """Outside the pool and the row policies: for listening, and for building indexes."""
        return await psycopg.AsyncConnection.connect(self._url, autocommit=True, connect_timeout=5)

    async def check(self) -> Check:
        try:
            async with asyncio.timeout(3), self.transaction(Actor.system()):
                return Check(Condition.OK)
        except (Unavailable, TimeoutError):
            return Check(Condition.DOWN, "The database does not answer.")

    async def close(self) -> None:
        await self._engine.dispose()

    async def _connect_for_pool(self) -> psycopg.AsyncConnection[Any]:
        connection = await self.connect_as_owner()
        await register_vector_async(connection)
        # Compiling a query takes far longer than any of ours runs.
        await connection.execute("SET jit = off")
        connection.cursor_factory = _BinaryCursor
        return connection


async def _enter(connection: AsyncConnection, actor: Actor) -> None:
    async def begin() -> None:
        driver: Any = (await connection.get_raw_connection()).driver_connection
        await driver.cursor().execute(_beginning(actor.tenant_id or "", actor.id), prepare=False, binary=False)

    try:
        await begin()
    except psycopg.OperationalError:
        # PostgreSQL restarted while this connection lay in the pool. Nothing has been done on it yet.
        await connection.invalidate()
        await begin()
    except asyncio.CancelledError:
        await connection.invalidate()  # it may be anywhere in the exchange
        raise
    await connection.begin()


@lru_cache(4096)
def _beginning(tenant_id: str, actor_id: str) -> str:
    return _ENTER.format(tenant_id, actor_id).as_string()
