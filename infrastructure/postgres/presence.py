import asyncio
import hashlib
import secrets
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
import structlog

from domain.access.actor import Actor
from infrastructure.postgres.database import Database

log = structlog.get_logger()

CHANNEL = "casewright"


def payload_of(tenant_id: str | None, topic: str) -> str:
    """A hash, as anyone connected to the database may listen."""
    return hashlib.sha256(f"{tenant_id}/{topic}".encode()).hexdigest()[:32]


class Wakeup(asyncio.Event):
    async def wait(self) -> Any:
        with suppress(TimeoutError):
            async with asyncio.timeout(1):
                await super().wait()
        self.clear()


class Presence:
    """This process's own connection. It hears announcements, and holds a lock that shows the process lives.

    PostgreSQL frees the lock the moment the process dies, so others need not wait for a lease to run out.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self._listeners: defaultdict[str, set[Wakeup]] = defaultdict(set)
        self.connected = asyncio.Event()
        self.lock_id = 0

    @contextmanager
    def listen(self, actor: Actor, topic: str) -> Iterator[Wakeup]:
        payload, wakeup = payload_of(actor.tenant_id, topic), Wakeup()
        self._listeners[payload].add(wakeup)
        try:
            yield wakeup
        finally:
            self._listeners[payload].remove(wakeup)
            if not self._listeners[payload]:
                del self._listeners[payload]

    async def run(self) -> None:
        while True:
            try:
                await self._stay_connected()
            except psycopg.Error as error:
                log.warning("lost the listening connection", cause=str(error).partition("\n")[0])
                await asyncio.sleep(0.5)

    async def _stay_connected(self) -> None:
        async with await self._database.connect_as_owner() as connection:
            # A new one each time: replies that could not be stored during an outage must count as abandoned.
            lock_id = secrets.randbits(63)
            await connection.execute("SELECT pg_advisory_lock(%s)", [lock_id])
            await connection.execute(f"LISTEN {CHANNEL}")
            self.lock_id = lock_id
            self.connected.set()
            async for notice in connection.notifies():
                for wakeup in self._listeners.get(notice.payload, ()):
                    wakeup.set()
