"""What a turn yields. Each wire format only spells these differently."""

from dataclasses import dataclass
from uuid import UUID

from domain.conversations.answer import Answer
from domain.knowledge.search import Found
from domain.models.chat import LlmRequest


@dataclass(frozen=True, slots=True)
class Accepted:
    """Comes first, and again while a retry waits. A request that is refused raises before it."""

    message_id: UUID


@dataclass(frozen=True, slots=True)
class Prepared:
    """Comes before any text. For staff only: a customer's stream does not spell it."""

    found: Found
    request: LlmRequest


@dataclass(frozen=True, slots=True)
class Delta:
    text: str


@dataclass(frozen=True, slots=True)
class Answered:
    """Last, and only once the answer is stored. A turn that fails raises instead."""

    message_id: UUID
    answer: Answer


TurnEvent = Accepted | Prepared | Delta | Answered
