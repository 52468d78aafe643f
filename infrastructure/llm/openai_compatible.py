import asyncio
import time
from collections.abc import AsyncGenerator
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import msgspec
import structlog

from domain.health import Check, Condition
from domain.models.chat import Finished, LlmRequest, ModelUnavailable
from domain.text import storable
from infrastructure.llm.chunks import ChunkReader

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

log = structlog.get_logger()

_WHOLE_REPLY_SECONDS = 480  # under the time after which a reply counts as abandoned
_HEALTH_SECONDS = 15  # how long the last call's outcome speaks for the model's health
_STATUS_HINTS = {
    401: "check its API key",
    403: "check its API key",
    404: "check the model's name, and that the base URL ends with the API's version, such as /v1",
    429: "it is over its rate limit or quota",
}


class OpenAiCompatibleModel:
    """Streams are read with aiohttp and msgspec, at about a tenth of langchain's cost for each token."""

    def __init__(self, base_url: str, name: str, api_key: str | None, silence_seconds: float) -> None:
        self.name = name
        self._base_url, self._api_key = base_url.rstrip("/"), api_key
        self._silence_seconds = silence_seconds
        self._last = (-float("inf"), Check(Condition.OK))

    async def stream(self, request: LlmRequest) -> AsyncGenerator[str | Finished, None]:
        body = {
            "model": self.name,
            "messages": _messages(request),
            "max_tokens": request.max_tokens,
            "stream": True,
            "stream_options": {"include_usage": True},
        }
        reader = ChunkReader()
        try:
            url = f"{self._base_url}/chat/completions"
            async with self._http.post(url, data=msgspec.json.encode(body), allow_redirects=False) as response:
                if response.status != 200:
                    log.warning("the chat model refused a request", said=await self._complaint(response))
                    raise _refusal(response.status)
                async for received in response.content.iter_any():
                    if text := reader.feed(received):
                        yield text
            finished = reader.finish()
        except (aiohttp.ClientError, TimeoutError, ModelUnavailable) as error:
            raise self._failed(error) from None
        self._note(Check(Condition.OK, self.name))
        yield finished

    async def complete(self, request: LlmRequest) -> str:
        model = await asyncio.to_thread(lambda: self._langchain)  # its import takes a second
        # As an extra field: langchain would rename it max_completion_tokens, which many servers ignore.
        try:
            reply = await model.ainvoke(_messages(request), extra_body={"max_tokens": request.max_tokens})
        except Exception as error:  # the client's own errors, and whatever an odd reply makes langchain raise
            raise self._failed(error) from None
        return storable(reply.text)

    async def check(self) -> Check:
        if time.monotonic() - self._last[0] > _HEALTH_SECONDS:
            self._note(self._last[1])  # so that checks which overlap send one probe
            try:
                async with asyncio.timeout(2), self._http.get(f"{self._base_url}/models") as response:
                    # Not every server lists its models, so only these statuses are bad news.
                    if response.status in (401, 403, 502, 503, 504):
                        raise _refusal(response.status)
                self._note(Check(Condition.OK, self.name))
            except (aiohttp.ClientError, TimeoutError, ModelUnavailable) as error:
                self._failed(error)
        return self._last[1]

    async def close(self) -> None:
        await self._http.close()

    @cached_property
    def _http(self) -> aiohttp.ClientSession:
        authorization = {"Authorization": f"Bearer {self._api_key}"} if self._api_key else {}
        return aiohttp.ClientSession(
            headers={"Content-Type": "application/json", **authorization},
            # Servers drop an idle connection after five seconds, and a request that meets the drop fails.
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=3),
            timeout=aiohttp.ClientTimeout(_WHOLE_REPLY_SECONDS, sock_connect=10, sock_read=self._silence_seconds),
            proxy=_proxy_for(self._base_url),
        )

    @cached_property
    def _langchain(self) -> "BaseChatModel":
        from langchain_openai import ChatOpenAI

        return ChatOpenAI(
            base_url=self._base_url,
            model=self.name,
            api_key=self._api_key or "none",  # type: ignore[arg-type]  # or it would send OPENAI_API_KEY
            timeout=self._silence_seconds,
            max_retries=0,
            use_responses_api=False,
        )

    async def _complaint(self, response: aiohttp.ClientResponse) -> str:
        said = (await response.content.read(2000)).decode(errors="replace")
        return (said.replace(self._api_key, "***") if self._api_key else said)[:300]

    def _failed(self, error: Exception) -> ModelUnavailable:
        if isinstance(error, ModelUnavailable):
            failure = error
        elif isinstance(error, TimeoutError):
            failure = ModelUnavailable("The chat model did not answer in time.")
        elif status := getattr(error, "status_code", None):
            failure = _refusal(status)
        else:
            failure = ModelUnavailable("The chat model cannot be reached, or dropped the connection.")
        log.warning(failure.message, cause=type(error).__name__)
        self._note(Check(Condition.DOWN, failure.message))
        return failure

    def _note(self, check: Check) -> None:
        self._last = (time.monotonic(), check)


def _messages(request: LlmRequest) -> list[dict[str, str]]:
    """Strictly alternating and opened by the user, as many servers' chat templates insist."""
    turns = [
        {"role": role, "content": "\n\n".join(message.content for message in run)}
        for role, run in groupby(request.messages, key=lambda message: message.role)
    ]
    opening = [] if turns[0]["role"] == "user" else [{"role": "user", "content": "…"}]
    return [{"role": "system", "content": request.instructions}, *opening, *turns]


def _refusal(status: int) -> ModelUnavailable:
    hint = _STATUS_HINTS.get(status, "the server's log has its words")
    return ModelUnavailable(f"The chat model answered HTTP {status}: {hint}.")


def _proxy_for(url: str) -> str | None:
    """Looked up once: aiohttp's own `trust_env` does it in a thread for every request."""
    parts = urlsplit(url)
    return None if proxy_bypass(parts.hostname or "") else getproxies().get(parts.scheme)
