from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from domain.conversations.answer import Answer
from domain.conversations.history import Memory
from domain.conversations.message import Message, MessageStatus, Round
from domain.conversations.session import Session
from domain.conversations.trace import StepRecord


class Sessions(Protocol):
    async def open(self, session: Session) -> Session:
        """The stored session of that id, or else this one. Locked until the transaction ends."""

    async def get(self, id: str, *, lock: bool = False) -> Session: ...

    async def save(self, session: Session) -> None: ...

    async def save_summary(self, session: Session, summary: str, through: int) -> None:
        """Does nothing if the summary has moved on since `session` was read."""


class Messages(Protocol):
    async def add(self, round: Round) -> None:
        """Its reply is marked as being written by this process."""

    async def with_key(self, session_id: str, idempotency_key: str) -> Round | None: ...

    async def latest(self, session: Session, before: int, limit: int) -> list[Round]:
        """The last rounds that the summary does not cover, oldest first."""

    async def earliest(self, session: Session, limit: int) -> list[Round]:
        """The first rounds that the summary does not cover."""

    async def finish(self, reply: Message, steps: Sequence[StepRecord]) -> None: ...

    async def release_key(self, round: Round) -> None:
        """The attempt stays on record, and its retry takes over the Idempotency-Key."""

    async def name_customer(self, session_id: str, customer_id: str) -> None: ...

    async def interrupt_abandoned(self, session_id: str, now: datetime) -> None:
        """Settles the replies whose process has died or is stuck."""


@dataclass(frozen=True, slots=True)
class Outcome:
    status: MessageStatus
    text: str
    answer: Answer | None
    steps: Sequence[StepRecord]


class TurnEffects(Protocol):
    """All that a turn reads from its session or leaves behind. A test run passes one that only captures."""

    async def recall(self) -> Memory: ...

    async def save(self, outcome: Outcome) -> None: ...
