from dataclasses import dataclass
from uuid import UUID

from application.conversations.reports import SessionFilter, SessionView, TurnTrace
from application.store import Store, Transaction
from domain.access.actor import Actor
from domain.access.roles import Permission
from domain.clock import Clock
from domain.conversations.message import Message
from domain.paging import Page, Paging


@dataclass(frozen=True)
class Transcripts:
    store: Store
    clock: Clock

    async def page(self, actor: Actor, where: SessionFilter, paging: Paging) -> Page[SessionView]:
        actor.require(Permission.READ_SESSIONS)
        async with self.store.transaction(actor) as tx:
            return await tx.session_reports.sessions(where, paging, self.clock.now())

    async def whole(self, actor: Actor, id: str) -> tuple[SessionView, list[Message], list[TurnTrace]]:
        actor.require(Permission.READ_SESSIONS)
        async with self.store.transaction(actor) as tx:
            await self._open(tx, actor, id)
            reports = tx.session_reports
            session = await reports.session(id, self.clock.now())
            return session, await reports.transcript(id), await reports.traces(id)

    async def session(self, actor: Actor, id: str) -> SessionView:
        async with self.store.transaction(actor) as tx:
            await self._open(tx, actor, id)
            return await tx.session_reports.session(id, self.clock.now())

    async def messages(self, actor: Actor, id: str, after: UUID | None, paging: Paging) -> Page[Message]:
        async with self.store.transaction(actor) as tx:
            await self._open(tx, actor, id)
            return await tx.session_reports.messages(id, after, paging)

    async def _open(self, tx: Transaction, actor: Actor, id: str) -> None:
        (await tx.sessions.get(id)).check_readable(actor)
        # So that nobody is shown a reply as `sending` that no process is writing.
        await tx.messages.interrupt_abandoned(id, self.clock.now())
