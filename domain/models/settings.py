from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Literal, Protocol

from domain.models.chat import Usage
from domain.models.providers import ModelChoice

OnFailure = Literal["keywords", "error"]


@dataclass(frozen=True, slots=True)
class ChatSettings:
    choice: ModelChoice
    fallback: ModelChoice | None = None
    calls_per_minute: int | None = None


@dataclass(frozen=True, slots=True)
class EmbeddingSettings:
    choice: ModelChoice
    fallback: ModelChoice | None = None  # another server of the same model: other vectors would not compare
    on_failure: OnFailure = "keywords"


@dataclass(frozen=True, slots=True)
class ModelSettings:
    """What a tenant has chosen. Where it has not, the server's settings hold."""

    chat: ChatSettings | None = None
    embedding: EmbeddingSettings | None = None
    earlier_chat: list[ModelChoice] = field(default_factory=list)  # the last of each provider, for the lab

    @property
    def chat_choices(self) -> list[ModelChoice]:
        current = (self.chat.choice, self.chat.fallback) if self.chat else ()
        return [choice for choice in (*current, *self.earlier_chat) if choice]


class ModelSettingsStore(Protocol):
    """Encrypted at rest."""

    async def get(self) -> ModelSettings: ...

    async def save(self, settings: ModelSettings, /) -> None: ...


@dataclass(frozen=True, slots=True)
class UsageTotal:
    model: str
    calls: int
    estimated_calls: int
    prompt_tokens: int
    completion_tokens: int
    cost: Decimal | None


class UsageLedger(Protocol):
    async def count_call(self, minute: datetime) -> int:
        """How many calls that minute has now had, in all processes."""

    async def record(self, at: datetime, model: str, usage: Usage) -> None: ...

    async def totals(self, start: datetime | None, end: datetime | None) -> list[UsageTotal]: ...
