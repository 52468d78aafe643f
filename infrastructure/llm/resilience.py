import asyncio
import random
import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import structlog

from domain.models.chat import ChatModel, Finished, LlmRequest, ModelBusy, ModelUnavailable, Piece, RequestRefused
from domain.models.reasoning import ReasoningFilter

log = structlog.get_logger()

_FAILURES_TO_OPEN = 5
_REST_SECONDS = 15


@dataclass
class Endpoint:
    """One model at one address, and its circuit breaker in this process."""

    model: ChatModel
    config: dict[str, Any]
    failures: int = 0
    trouble: ModelUnavailable | None = None
    noted_at: float = -float("inf")
    on_trial: bool = False

    @property
    def is_open(self) -> bool:
        return self.failures >= _FAILURES_TO_OPEN

    def admits(self, *, last_resort: bool) -> bool:
        """An open breaker lets one call through at a time. With nothing to fall back on, it needs no rest first."""
        rested = last_resort or time.monotonic() - self.noted_at > _REST_SECONDS
        return not self.is_open or (rested and not self.on_trial)

    def note(self, trouble: ModelUnavailable | None) -> None:
        self.trouble, self.noted_at, self.on_trial = trouble, time.monotonic(), False
        self.failures = self.failures + 1 if trouble else 0

    def priced(self, finished: Finished) -> Finished:
        usage, prices = finished.usage, (self.config["inputPrice"], self.config["outputPrice"])
        if prices == (None, None):
            return finished
        millions = Decimal(prices[0] or 0) * usage.prompt_tokens + Decimal(prices[1] or 0) * usage.completion_tokens
        return replace(finished, usage=replace(usage, cost=millions / 1_000_000))


@dataclass(frozen=True)
class ResilientModel:
    """Retries, then the fallback; but only until the first word is out, as nobody may read two beginnings."""

    endpoints: Sequence[Endpoint]

    @property
    def name(self) -> str:
        return self.endpoints[0].model.name

    async def stream(self, request: LlmRequest) -> AsyncGenerator[Piece, None]:
        failure = ModelUnavailable("The chat model keeps failing, and is being tried by another request.")
        for endpoint in self.endpoints:
            if not endpoint.admits(last_resort=endpoint is self.endpoints[-1]):
                continue
            trial = endpoint.on_trial = endpoint.is_open
            try:
                first, rest = await _begin(endpoint, request, 0 if trial else endpoint.config["retries"])
            except ModelUnavailable as error:
                log.warning(error.message, model=endpoint.model.name)
                # The server's model is shared: one tenant's refused prompts must not shut it for the others.
                endpoint.note(None if isinstance(failure := error, RequestRefused) else error)
                continue
            finally:
                endpoint.on_trial = endpoint.on_trial and not trial
            endpoint.note(None)
            async with aclosing(rest):
                yield first
                async for piece in rest:
                    yield piece
            return
        raise failure


async def _begin(endpoint: Endpoint, request: LlmRequest, retries: int) -> tuple[Piece, AsyncGenerator[Piece, None]]:
    for attempt in range(retries):
        try:
            return await anext(pieces := _reply(endpoint, request)), pieces
        except ModelBusy:
            await asyncio.sleep(random.uniform(0.1, 0.3) * 2**attempt)
    return await anext(pieces := _reply(endpoint, request)), pieces


async def _reply(endpoint: Endpoint, request: LlmRequest) -> AsyncGenerator[Piece, None]:
    reasoning = ReasoningFilter(endpoint.config["beginsInReasoning"])
    async with aclosing(endpoint.model.stream(request)) as pieces:
        async for piece in pieces:
            if isinstance(piece, Finished):
                for text in reasoning.finish():
                    yield text
                if not reasoning.has_spoken:
                    raise RequestRefused("The chat model finished without writing a reply.")
                yield endpoint.priced(piece)
            elif isinstance(piece, str):
                for shown in reasoning.feed(piece):
                    yield shown
