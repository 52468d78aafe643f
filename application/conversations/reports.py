from dataclasses import dataclass
from datetime import datetime
from typing import Any, Protocol
from uuid import UUID

from domain.clock import check_zoned
from domain.conversations.message import Message
from domain.conversations.session import SessionStatus
from domain.paging import Page, Paging


@dataclass(frozen=True, slots=True)
class SessionView:
    id: str
    owner: str
    customer_id: str | None
    channel_type: str
    status: SessionStatus
    message_count: int
    summary: str
    created_at: datetime
    updated_at: datetime


@dataclass(frozen=True, slots=True)
class TurnTrace:
    message_id: UUID
    steps: list[dict[str, Any]]


@dataclass(frozen=True, slots=True)
class SessionFilter:
    status: SessionStatus | None = None
    start_time: datetime | None = None
    end_time: datetime | None = None
    customer_id: str | None = None

    def __post_init__(self) -> None:
        check_zoned(start_time=self.start_time, end_time=self.end_time)


class SessionReports(Protocol):
    async def session(self, id: str, now: datetime) -> SessionView: ...

    async def sessions(self, where: SessionFilter, paging: Paging, now: datetime) -> Page[SessionView]: ...

    async def messages(self, session_id: str, after: UUID | None, paging: Paging) -> Page[Message]: ...

    async def transcript(self, session_id: str) -> list[Message]: ...

    async def traces(self, session_id: str) -> list[TurnTrace]: ...
