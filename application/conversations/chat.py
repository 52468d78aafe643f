import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass, replace

from application.conversations.live_round import LiveRound, topic_of
from application.conversations.turn import Turn
from application.models.tenant_models import TenantModels
from application.store import Signals, Store, Transaction
from domain.access.actor import Actor
from domain.access.roles import Permission
from domain.assistants.assistant import Assistant
from domain.clock import Clock
from domain.conversations.events import Accepted, Answered, Delta, TurnEvent
from domain.conversations.message import MessageStatus, Round
from domain.conversations.ports import Outcome
from domain.conversations.question import Question
from domain.conversations.session import Session
from domain.conversations.trace import Trace
from domain.errors import Conflict
from domain.knowledge.knowledge_base import Audience
from domain.knowledge.ports import Knowledge


@dataclass(frozen=True)
class Chat:
    """A customer's message: gives it its place in the session, or recognises it as a retry."""

    store: Store
    signals: Signals
    clock: Clock
    assistant: Assistant
    models: TenantModels
    knowledge: Knowledge

    async def ask(self, actor: Actor, question: Question) -> AsyncGenerator[TurnEvent, None]:
        actor.require(Permission.CHAT)
        question.check(self.assistant.max_message_characters)
        with self.signals.listen(actor, topic_of(question.session_id)) as session_changed:
            while isinstance(admitted := await self._admit_whole(actor, question), Round):
                yield Accepted(admitted.reply.id)
                if answer := admitted.reply.answer:
                    yield Delta(answer.reply)
                    yield Answered(admitted.reply.id, answer)
                    return
                await session_changed.wait()
            turn = Turn(
                actor=actor,
                audience=Audience.PUBLIC,  # whoever holds the key, the reader is a customer
                question=question,
                message_id=admitted.round.reply.id,
                assistant=admitted.assistant,
                knowledge=self.knowledge,
                trace=Trace(self.clock),
                effects=admitted,
            )
            async with aclosing(turn.run()) as events:
                async for event in events:
                    yield event

    async def _admit_whole(self, actor: Actor, question: Question) -> LiveRound | Round:
        """A client that leaves during the commit must not leave a round that nobody will finish."""
        admission = asyncio.create_task(self._admit(actor, question))
        try:
            return await asyncio.shield(admission)
        except asyncio.CancelledError:
            if isinstance(admitted := await admission, LiveRound):
                await admitted.save(Outcome(MessageStatus.INTERRUPTED, "", None, ()))
            raise

    async def _admit(self, actor: Actor, question: Question) -> LiveRound | Round:
        """A new round, or the finished or running one that this request repeats."""
        now = self.clock.now()
        async with self.store.transaction(actor) as tx:
            session = await tx.sessions.open(Session.begun_by(actor, question, now))
            session.check_open_to(actor, question.customer_id)
            earlier = await self._earlier_attempt(tx, question)
            if earlier and earlier.reply.status in (MessageStatus.SUCCESS, MessageStatus.SENDING):
                return earlier
            if earlier:
                await tx.messages.release_key(earlier)
            if question.customer_id and not session.customer_id:
                await tx.messages.name_customer(session.id, question.customer_id)
            position = session.make_room_for_round(question.customer_id, now)
            round = Round.opened(question, position, now)
            await tx.sessions.save(session)
            await tx.messages.add(round)
            before = await LiveRound.rounds_before(tx, session, round)
            assistant = replace(self.assistant, model=self.models.chat(actor, await tx.model_settings.get()))
        return LiveRound(self.store, self.signals, self.clock, actor, assistant, session, round, before)

    async def _earlier_attempt(self, tx: Transaction, question: Question) -> Round | None:
        if question.idempotency_key is None:
            return None
        await tx.messages.interrupt_abandoned(question.session_id, self.clock.now())
        earlier = await tx.messages.with_key(question.session_id, question.idempotency_key)
        if earlier and earlier.question.content != question.text:
            message = "This Idempotency-Key was used for another message of the session."
            raise Conflict(message, "idempotency_key_reused", field="Idempotency-Key")
        return earlier
