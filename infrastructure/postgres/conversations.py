from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import msgspec
from sqlalchemy import bindparam, text

from domain.conversations.message import ABANDONED_AFTER, Message, Round
from domain.conversations.session import Session
from domain.conversations.trace import StepRecord
from infrastructure.postgres.rows import Rows, columns_of, mine
from infrastructure.postgres.tables import messages, sessions

_OPEN = text("""
    INSERT INTO sessions (tenant_id, id, owner, customer_id, channel_type, created_at, updated_at,
                          last_position, summary, summarised_through)
    VALUES (:tenant, :id, :owner, :customer_id, :channel_type, :created_at, :updated_at,
            :last_position, :summary, :summarised_through)
    ON CONFLICT (tenant_id, id) DO UPDATE SET owner = sessions.owner  -- changes nothing, but locks the row
    RETURNING *
""")
_SESSION = sessions.select().where(mine(sessions), sessions.c.id == bindparam("id"))
_LOCKED_SESSION = _SESSION.with_for_update(key_share=True)
_SAVE_SUMMARY = text("""
    UPDATE sessions SET summary = :summary, summarised_through = :through
    WHERE tenant_id = :tenant AND id = :id AND summarised_through = :was_through
""")

m = messages.c
# Without `answer`: remembering a round does not need its passages.
_UNSUMMARISED = (
    messages.select()
    .with_only_columns(*(column for column in m if column is not m.answer))
    .where(mine(messages), m.session_id == bindparam("session"), m.position > bindparam("after"))
    .limit(bindparam("limit"))
)
_LATEST = _UNSUMMARISED.where(m.position < bindparam("before")).order_by(m.position.desc())
_EARLIEST = _UNSUMMARISED.order_by(m.position)
_WITH_KEY = (
    messages.select()
    .where(mine(messages), m.session_id == bindparam("session"), m.idempotency_key == bindparam("key"))
    .order_by(m.position)
)
_FINISH = text("""
    WITH finished AS (
        UPDATE messages SET content = :content, status = :status, answer = CAST(:answer AS jsonb), writer = NULL
        WHERE tenant_id = :tenant AND id = :id
        RETURNING tenant_id, id, customer_id
    )
    INSERT INTO traces SELECT *, CAST(:steps AS json) FROM finished ON CONFLICT DO NOTHING
""")
_NAME_CUSTOMER = text("""
    WITH named AS (
        UPDATE messages SET customer_id = :customer WHERE tenant_id = :tenant AND session_id = :session
        RETURNING id
    )
    UPDATE traces SET customer_id = :customer WHERE tenant_id = :tenant AND message_id IN (TABLE named)
""")
_INTERRUPT = text("""
    UPDATE messages SET status = 'interrupted', writer = NULL
    WHERE tenant_id = :tenant AND session_id = :session AND status = 'sending'
      AND (created_at < :stuck_before OR pg_try_advisory_xact_lock_shared(writer))
""")


@dataclass(frozen=True)
class SessionRows:
    rows: Rows

    async def open(self, session: Session) -> Session:
        return await self.rows.one(Session, "session", _OPEN, **columns_of(session))

    async def get(self, id: str, *, lock: bool = False) -> Session:
        return await self.rows.one(Session, "session", _LOCKED_SESSION if lock else _SESSION, id=id)

    async def save(self, session: Session) -> None:
        await self.rows.update(sessions, session)

    async def save_summary(self, session: Session, summary: str, through: int) -> None:
        await self.rows.run(
            _SAVE_SUMMARY,
            id=session.id,
            summary=summary,
            through=through,
            was_through=session.summarised_through,
        )


@dataclass(frozen=True)
class MessageRows:
    rows: Rows
    writer: int

    async def add(self, round: Round) -> None:
        question, reply = columns_of(round.question), columns_of(round.reply)
        await self.rows.insert(messages, {**question, "writer": None}, {**reply, "writer": self.writer})

    async def with_key(self, session_id: str, idempotency_key: str) -> Round | None:
        found = await self.rows.all(Message, _WITH_KEY, session=session_id, key=idempotency_key)
        return Round(*found) if found else None

    async def latest(self, session: Session, before: int, limit: int) -> list[Round]:
        found = await self.rows.all(
            Message,
            _LATEST,
            session=session.id,
            after=session.summarised_through,
            before=before,
            limit=limit * 2,
        )
        return _paired(found[::-1])

    async def earliest(self, session: Session, limit: int) -> list[Round]:
        after = session.summarised_through
        return _paired(await self.rows.all(Message, _EARLIEST, session=session.id, after=after, limit=limit * 2))

    async def finish(self, reply: Message, steps: Sequence[StepRecord]) -> None:
        await self.rows.run(
            _FINISH,
            id=reply.id,
            content=reply.content,
            status=reply.status.value,
            answer=msgspec.json.encode(reply.answer).decode() if reply.answer else None,
            steps=msgspec.json.encode(steps).decode(),
        )

    async def release_key(self, round: Round) -> None:
        both = messages.update().where(mine(messages), m.id.in_([round.question.id, round.reply.id]))
        await self.rows.run(both, idempotency_key=None)

    async def name_customer(self, session_id: str, customer_id: str) -> None:
        await self.rows.run(_NAME_CUSTOMER, session=session_id, customer=customer_id)

    async def interrupt_abandoned(self, session_id: str, now: datetime) -> None:
        await self.rows.run(_INTERRUPT, session=session_id, stuck_before=now - ABANDONED_AFTER)


def _paired(found: list[Message]) -> list[Round]:
    return [Round(question, reply) for question, reply in zip(found[::2], found[1::2], strict=True)]
