import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace

from application.store import Signals, Store, Transaction
from domain.access.actor import Actor
from domain.assistants.assistant import Assistant
from domain.clock import Clock
from domain.conversations.history import Memory, needs_summary
from domain.conversations.jobs import SummariseSession
from domain.conversations.message import MessageStatus, Round
from domain.conversations.ports import Outcome
from domain.conversations.session import Session
from domain.errors import Unavailable

_MOST_ROUNDS = 200
_UNSAVED: set[asyncio.Task[None]] = set()  # the event loop holds tasks only weakly


def topic_of(session_id: str) -> str:
    return f"session {session_id}"


@dataclass
class LiveRound:
    """The effects of a turn that really happens: it waits for its place in the session, and is stored."""

    store: Store
    signals: Signals
    clock: Clock
    actor: Actor
    assistant: Assistant
    session: Session
    round: Round
    before: list[Round]

    @staticmethod
    async def rounds_before(tx: Transaction, session: Session, round: Round) -> list[Round]:
        if round.question.position == 1:
            return []
        return await tx.messages.latest(session, round.question.position, _MOST_ROUNDS)

    async def recall(self) -> Memory:
        if self._is_queued():
            with self.signals.listen(self.actor, topic_of(self.session.id)) as session_changed:
                await self._look_again()
                while self._is_queued():
                    await session_changed.wait()
                    await self._look_again()
        return Memory.of(self.session.summary, self.before)

    async def save(self, outcome: Outcome) -> None:
        try:
            await self._store(outcome)
        except Unavailable:
            # The caller is told, but the session's next message waits for this reply until it is stored.
            _UNSAVED.add(task := asyncio.create_task(self._store_eventually(outcome)))
            task.add_done_callback(_UNSAVED.discard)
            raise

    async def _store_eventually(self, outcome: Outcome) -> None:
        while True:
            await asyncio.sleep(0.5)
            with suppress(Unavailable):
                return await self._store(outcome)

    async def _store(self, outcome: Outcome) -> None:
        reply = replace(self.round.reply, content=outcome.text, status=outcome.status, answer=outcome.answer)
        memory = Memory.of(self.session.summary, [*self.before, Round(self.round.question, reply)])
        async with self.store.transaction(self.actor) as tx:
            # Under the session's lock, a newcomer either sees this reply finished or is seen waiting here.
            session = await tx.sessions.get(self.session.id, lock=True)
            await tx.messages.finish(reply, outcome.steps)
            if session.last_position > reply.position or reply.idempotency_key:
                await tx.announce(topic_of(session.id))
            if self.assistant.model and reply.answer and needs_summary(memory, self.assistant.history_tokens):
                await tx.jobs.enqueue(SummariseSession(self.actor.tenant, session.id))

    def _is_queued(self) -> bool:
        return any(round.reply.status is MessageStatus.SENDING for round in self.before)

    async def _look_again(self) -> None:
        async with self.store.transaction(self.actor) as tx:
            self.session = await tx.sessions.get(self.session.id, lock=True)
            await tx.messages.interrupt_abandoned(self.session.id, self.clock.now())
            self.before = await self.rounds_before(tx, self.session, self.round)
