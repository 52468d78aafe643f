import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import msgspec
import psycopg
import structlog
from pgvector.psycopg import register_vector_async
from sqlalchemy import exc, text
from sqlalchemy.ext.asyncio import AsyncConnection, create_async_engine

from domain.access.actor import Actor
from domain.errors import Unavailable
from domain.health import Check, Condition
from infrastructure.postgres.rows import Rows
from infrastructure.postgres.vault import Vault

log = structlog.get_logger()

# All three end with the transaction, so a pooled connection carries nothing over to the next.
_ENTER = text(
    "SELECT set_config('role', (session_user || '_app')::name, true),"
    " set_config('casewright.tenant', :tenant, true), set_config('casewright.actor', :actor, true)"
)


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
        await connection.set_autocommit(False)
        return connection


async def _enter(connection: AsyncConnection, actor: Actor) -> None:
    who = {"tenant": actor.tenant_id or "", "actor": actor.id}
    try:
        await connection.execute(_ENTER, who)
    except exc.DBAPIError as error:
        # PostgreSQL restarted while this connection lay in the pool. Nothing has been done on it yet.
        if not error.connection_invalidated:
            raise
        await connection.rollback()
        await connection.execute(_ENTER, who)
