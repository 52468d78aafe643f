from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, Protocol

from domain.errors import Unavailable
from domain.models.providers import ModelChoice, Provider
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
    whole: bool = False  # nobody is reading along, so the reply need not be streamed

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.instructions) + sum(estimate_tokens(m.content) for m in self.messages)

    def __str__(self) -> str:
        return "\n\n".join([f"[system]\n{self.instructions}", *(f"[{m.role}]\n{m.content}" for m in self.messages)])


@dataclass(frozen=True, slots=True)
class Usage:
    prompt_tokens: int
    completion_tokens: int
    estimated: bool = False
    cost: Decimal | None = None  # in whatever currency the model's prices were given

    @classmethod
    def guessed(cls, request: LlmRequest, reply: str) -> "Usage":
        return cls(request.tokens, estimate_tokens(reply), estimated=True)


@dataclass(frozen=True, slots=True)
class Retracted:
    """The text so far has turned out to be reasoning."""


@dataclass(frozen=True, slots=True)
class Finished:
    model: str
    usage: Usage
    cut_short: bool = False  # by max_tokens


Piece = str | Retracted | Finished


class ModelUnavailable(Unavailable):
    """Callers read its message, so it never repeats the provider's words, which may hold the key."""

    code = "model_unavailable"
    provider_said = ""  # without the key; for an admin who is trying their own model


class ModelBusy(ModelUnavailable):
    """The kind of failure that may pass in a moment."""


class RequestRefused(ModelUnavailable):
    """The model works, but gave this one request no reply."""


class ChatModel(Protocol):
    @property
    def name(self) -> str: ...

    def stream(self, request: LlmRequest) -> AsyncGenerator[Piece, None]:
        """Pieces of text, then one `Finished`. Closing the generator closes the model's connection."""


class ChatModels(Protocol):
    @property
    def providers(self) -> Sequence[Provider]: ...

    def open(self, choice: ModelChoice, fallback: ModelChoice | None = None) -> ChatModel:
        """With its retries and circuit breaker, and without its reasoning."""


async def complete(model: ChatModel, request: LlmRequest) -> tuple[str, Finished]:
    text = ""
    async with aclosing(model.stream(request)) as pieces:
        async for piece in pieces:
            if isinstance(piece, Finished):
                return text.strip(), piece
            text = text + piece if isinstance(piece, str) else ""
    raise ModelUnavailable("The chat model's reply broke off.")
