from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from domain.access.actor import Actor
from domain.access.roles import Permission
from domain.conversations.question import Question
from domain.errors import Forbidden, NotFound

ENDS_AFTER = timedelta(minutes=30)


class SessionStatus(StrEnum):
    ACTIVE = "active"
    ENDED = "ended"  # quiet for ENDS_AFTER; the next message makes it active again


@dataclass(slots=True, kw_only=True)
class Session:
    id: str
    owner: str
    customer_id: str | None
    channel_type: str
    created_at: datetime
    updated_at: datetime
    last_position: int = 0
    summary: str = ""
    summarised_through: int = 0  # the position of the last message that the summary covers

    @classmethod
    def begun_by(cls, actor: Actor, question: Question, now: datetime) -> "Session":
        return cls(
            id=question.session_id,
            owner=actor.id,
            customer_id=question.customer_id,
            channel_type=question.channel_type,
            created_at=now,
            updated_at=now,
        )

    def check_readable(self, actor: Actor) -> None:
        if actor.id != self.owner and not actor.can(Permission.READ_SESSIONS):
            raise NotFound("No such session.")

    def check_open_to(self, actor: Actor, customer_id: str | None) -> None:
        if actor.id != self.owner and not actor.can(Permission.OPERATE):
            raise NotFound("No such session for this key. Choose another sessionId.", field="sessionId")
        if self.customer_id not in (None, customer_id):
            raise Forbidden(
                "This session belongs to a verified customer. Send their metadata.customerId, "
                "or choose another sessionId.",
                "session_of_another_customer",
                field="metadata.customerId",
            )

    def make_room_for_round(self, customer_id: str | None, now: datetime) -> int:
        """The question's position; its reply has the next."""
        self.customer_id, self.updated_at = customer_id, now
        self.last_position += 2
        return self.last_position - 1
