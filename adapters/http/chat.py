from contextlib import aclosing
from decimal import Decimal
from typing import Annotated
from uuid import UUID

from litestar import Response, post
from litestar.params import FromQuery, HeaderParameter, JSONBody
from msgspec import Meta

from adapters.http.call import Call
from adapters.http.guard import needs
from adapters.http.sse import EventStream, frame
from adapters.http.wire import Wire, to_wire
from domain.access.roles import Permission
from domain.conversations.answer import Mode, TransferReason
from domain.conversations.events import Answered, Delta, TurnEvent
from domain.conversations.question import Question
from domain.errors import Invalid
from domain.models.chat import Utterance


class ChatContext(Wire):
    tenant_id: Annotated[str, Meta(description="Required")] | None = None
    customer_id: str | int | None = None


class ChatRequest(Wire):
    session_id: str
    current_message: str
    channel_type: str
    history: list[Utterance] | None = None
    metadata: ChatContext | None = None


class Source(Wire):
    document_id: UUID
    kb_id: UUID
    segment_id: UUID
    source: str
    headings: list[str]
    page: int | None
    url: str | None
    content: str
    score: float


class Usage(Wire):
    prompt_tokens: int
    completion_tokens: int
    estimated: bool
    cost: Decimal | None


class ReplyMetadata(Wire):
    message_id: UUID
    mode: Mode
    retrieval: list[str]
    unavailable: list[str]
    model: str | None
    usage: Usage | None
    cut_short: bool


class ChatReply(Wire, kw_only=True, omit_defaults=True):
    reply: str
    confidence: float
    should_transfer: bool
    transfer_reason: TransferReason | None = None
    sources: list[Source]
    metadata: ReplyMetadata


@post("/ai/chat", operation_id="generateReply", opt=needs(Permission.CHAT, tenant="body"), status_code=200)
async def generate_reply(
    request: Call,
    data: JSONBody[ChatRequest],
    stream: FromQuery[bool] = False,
    key: Annotated[str | None, HeaderParameter(name="Idempotency-Key")] = None,
) -> Response[ChatReply]:
    """With `Accept: text/event-stream` or `?stream=true`: `message` events, then one `final` or one `error`."""
    context, field = data.metadata or ChatContext(), "metadata.tenantId"
    if not context.tenant_id:
        raise Invalid(f"{field} is required.", "tenant_required", field=field)
    sent = await request.json()
    if context.customer_id is None and any(
        name.lower().replace("_", "") == "customerid" and value
        for name, value in (*sent.items(), *sent["metadata"].items())
    ):
        # Ignored, it would leave the session open to visitors who are not that customer.
        raise Invalid("Send the customer as metadata.customerId.", field="metadata.customerId")
    actor = await request.services.authentication.enter(request.actor, context.tenant_id, field)
    question = Question(
        session_id=data.session_id,
        text=data.current_message,
        channel_type=data.channel_type,
        customer_id=None if context.customer_id is None else str(context.customer_id),
        history=tuple(data.history or ()),
        idempotency_key=key,
    )
    events = request.services.chat.ask(actor, question)
    await anext(events)  # a refusal is raised here, while it can still have its own status
    if stream or "text/event-stream" in request.headers.get("accept", ""):
        return EventStream(events, _spell, request.app.state.heartbeat_seconds)
    async with aclosing(events):
        [answered] = [event async for event in events if isinstance(event, Answered)]
    return Response(reply_of(answered))


def reply_of(answered: Answered) -> ChatReply:
    answer = answered.answer
    return to_wire(
        ChatReply,
        answer,
        should_transfer=answer.transfer_reason is not None,
        metadata=to_wire(ReplyMetadata, answer, answered),
    )


def _spell(event: TurnEvent) -> bytes:
    if isinstance(event, Delta):
        return frame(b"message", {"delta": event.text})
    return frame(b"final", reply_of(event)) if isinstance(event, Answered) else b""
