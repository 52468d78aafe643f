from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from sqlalchemy import case, func, select

from application.conversations.reports import SessionFilter, SessionView, TurnTrace
from domain.conversations.message import Message
from domain.conversations.session import ENDS_AFTER, SessionStatus
from domain.paging import Page, Paging
from infrastructure.postgres.rows import Query, Rows, mine
from infrastructure.postgres.tables import messages, sessions, traces

s, m = sessions.c, messages.c


@dataclass(frozen=True)
class SessionReportRows:
    rows: Rows

    async def session(self, id: str, now: datetime) -> SessionView:
        return await self.rows.one(SessionView, "session", _views(now).where(s.id == id))

    async def sessions(self, where: SessionFilter, paging: Paging, now: datetime) -> Page[SessionView]:
        query = _views(now).order_by(s.updated_at.desc(), s.id)
        if where.status:
            active = s.updated_at > now - ENDS_AFTER
            query = query.where(active if where.status is SessionStatus.ACTIVE else ~active)
        if where.start_time:
            query = query.where(s.updated_at >= where.start_time)
        if where.end_time:
            query = query.where(s.created_at <= where.end_time)
        if where.customer_id:
            query = query.where(s.customer_id == where.customer_id)
        return await self.rows.page(SessionView, query, paging)

    async def messages(self, session_id: str, after: UUID | None, paging: Paging) -> Page[Message]:
        query = _transcript(session_id)
        if after:
            seen = await self.rows.one(Message, "message in this session", query.where(m.id == after))
            query = query.where(m.position > seen.position)
        return await self.rows.page(Message, query, paging)

    async def transcript(self, session_id: str) -> list[Message]:
        return await self.rows.all(Message, _transcript(session_id))

    async def traces(self, session_id: str) -> list[TurnTrace]:
        query = _transcript(session_id).with_only_columns(traces.c.message_id, traces.c.steps)
        return await self.rows.all(TurnTrace, query.where(mine(traces), traces.c.message_id == m.id))


def _views(now: datetime) -> Query:
    status = case((s.updated_at > now - ENDS_AFTER, SessionStatus.ACTIVE.value), else_=SessionStatus.ENDED.value)
    count = select(func.count()).where(mine(messages), m.session_id == s.id).scalar_subquery()
    return select(sessions, status.label("status"), count.label("message_count")).where(mine(sessions))


def _transcript(session_id: str) -> Query:
    return messages.select().where(mine(messages), m.session_id == session_id).order_by(m.position)
