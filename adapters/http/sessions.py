from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

from litestar import get
from litestar.params import FromQuery, PathParameter, QueryParameter

from adapters.http.call import Call
from adapters.http.chat import Source, reply_of
from adapters.http.guard import needs
from adapters.http.wire import Listing, PageNumber, PageSize, Wire, listing, to_wire
from application.conversations.reports import SessionFilter
from domain.access.roles import Permission
from domain.conversations import message as stored
from domain.conversations.answer import TransferReason
from domain.conversations.events import Answered
from domain.conversations.session import SessionStatus
from domain.models.chat import Speaker
from domain.paging import Paging

_OWNER = needs(Permission.CHAT)
_SUPERVISOR = needs(Permission.READ_SESSIONS)

SessionId = Annotated[str, PathParameter(name="sessionId")]


class Session(Wire):
    id: str
    owner: str
    customer_id: str | None
    channel_type: str
    status: SessionStatus
    message_count: int
    created_at: datetime
    updated_at: datetime


class Message(Wire):
    id: UUID
    role: Speaker
    content: str
    status: stored.MessageStatus
    created_at: datetime
    confidence: float | None
    transfer_reason: TransferReason | None
    sources: list[Source]


class TurnTrace(Wire):
    message_id: UUID
    steps: list[dict[str, Any]]


class SessionDetail(Session):
    summary: str
    messages: list[Message]
    trace: list[TurnTrace]


@get("/admin/sessions", operation_id="listSessions", opt=_SUPERVISOR)
async def list_sessions(
    request: Call,
    status: FromQuery[SessionStatus | None] = None,
    start_time: FromQuery[datetime | None] = None,
    end_time: FromQuery[datetime | None] = None,
    customer_id: Annotated[str | None, QueryParameter(name="customerId")] = None,
    page: PageNumber = 1,
    size: PageSize = 20,
) -> Listing[Session]:
    where = SessionFilter(status, start_time, end_time, customer_id)
    return listing(Session, await request.services.transcripts.page(request.actor, where, Paging(page, size)))


@get("/admin/sessions/{sessionId:str}", operation_id="getSessionDetail", opt=_SUPERVISOR)
async def get_session_detail(request: Call, id: SessionId) -> SessionDetail:
    session, messages, traces = await request.services.transcripts.whole(request.actor, id)
    return to_wire(SessionDetail, session, messages=[_spelled(message) for message in messages], trace=traces)


@get("/ai/sessions/{sessionId:str}", operation_id="getSession", opt=_OWNER)
async def get_session(request: Call, id: SessionId) -> Session:
    return to_wire(Session, await request.services.transcripts.session(request.actor, id))


@get("/ai/sessions/{sessionId:str}/messages", operation_id="listSessionMessages", opt=_OWNER)
async def list_session_messages(
    request: Call,
    id: SessionId,
    after: FromQuery[UUID | None] = None,
    page: PageNumber = 1,
    size: PageSize = 20,
) -> Listing[Message]:
    """Oldest first. `after` is the id of the last message that the caller has."""
    messages = await request.services.transcripts.messages(request.actor, id, after, Paging(page, size))
    return listing(Message, messages, _spelled)


def _spelled(message: stored.Message) -> Message:
    if message.answer is None:
        return to_wire(Message, message, confidence=None, transfer_reason=None, sources=[])
    return to_wire(Message, message, reply_of(Answered(message.id, message.answer)))
