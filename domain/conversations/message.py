from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import StrEnum
from uuid import UUID, uuid4

from domain.conversations.answer import Answer
from domain.conversations.question import Question
from domain.models.chat import Speaker

# A dead process is noticed at once; this frees the session of one that lives but is stuck.
ABANDONED_AFTER = timedelta(minutes=10)


class MessageStatus(StrEnum):
    SENDING = "sending"
    SUCCESS = "success"
    FAILED = "failed"
    INTERRUPTED = "interrupted"


@dataclass(frozen=True, slots=True, kw_only=True)
class Message:
    id: UUID
    session_id: str
    position: int
    customer_id: str | None
    role: Speaker
    content: str
    status: MessageStatus
    created_at: datetime
    idempotency_key: str | None = None
    answer: Answer | None = None


@dataclass(frozen=True, slots=True)
class Round:
    question: Message
    reply: Message

    @classmethod
    def opened(cls, question: Question, position: int, now: datetime) -> "Round":
        asked = Message(
            id=uuid4(),
            session_id=question.session_id,
            position=position,
            customer_id=question.customer_id,
            role="user",
            content=question.text,
            status=MessageStatus.SUCCESS,
            created_at=now,
            idempotency_key=question.idempotency_key,
        )
        reply = replace(asked, id=uuid4(), position=position + 1, role="assistant", content="")
        return cls(asked, replace(reply, status=MessageStatus.SENDING))
