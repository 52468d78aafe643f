from collections.abc import AsyncGenerator
from dataclasses import dataclass
from typing import Literal, Protocol

from domain.errors import Unavailable
from domain.models.tokens import estimate_tokens

Speaker = Literal["user", "assistant"]


@dataclass(frozen=True, slots=True)
class Utterance:
    role: Speaker
    content: str


@dataclass(frozen=True, slots=True)
class LlmRequest:
    instructions: str
    messages: tuple[Utterance, ...]
    max_tokens: int

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.instructions) + sum(estimate_tokens(m.content) for m in self.messages)


@dataclass(frozen=True, slots=True)
class Usage:
    prompt_tokens: int
    completion_tokens: int
    estimated: bool = False


@dataclass(frozen=True, slots=True)
class Finished:
    usage: Usage | None
    cut_short: bool  # by max_tokens


class ModelUnavailable(Unavailable):
    """Callers read its message, so it never repeats the provider's words, which may hold the key."""

    code = "model_unavailable"


class ChatModel(Protocol):
    name: str

    def stream(self, request: LlmRequest) -> AsyncGenerator[str | Finished, None]:
        """Pieces of text, then one `Finished`. Closing the generator closes the model's connection."""

    async def complete(self, request: LlmRequest) -> str: ...
