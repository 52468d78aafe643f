import asyncio
from collections.abc import AsyncGenerator
from contextlib import suppress

import aiohttp
import msgspec
import structlog
from yarl import URL

from domain.errors import TooLarge
from domain.models.chat import Finished, LlmRequest, ModelBusy, ModelUnavailable, Piece, RequestRefused, Usage
from domain.models.providers import ModelChoice
from infrastructure.llm.chunks import MOST_BYTES, ChunkReader
from infrastructure.llm.messages import messages_of
from infrastructure.outbound import Outbound, read_at_most

log = structlog.get_logger()

_WHOLE_REPLY_SECONDS = 480  # under the time after which a reply counts as abandoned
_STATUS_HINTS = {
    401: "check its API key",
    403: "check its API key",
    404: "check the model's name, and that the base URL ends with the API's version, such as /v1",
    429: "it is over its rate limit or quota",
}


class OpenAiCompatibleModel:
    """On aiohttp and msgspec, which read a token at about a tenth of langchain's cost."""

    def __init__(self, choice: ModelChoice, outbound: Outbound) -> None:
        config = choice.config
        self.name: str = config["model"]
        self._base, self._key = URL(config["baseUrl"].rstrip("/")), config["apiKey"]
        self._http = outbound.session_for(config["baseUrl"], by_operator=choice.by_operator)
        self._timeout = aiohttp.ClientTimeout(_WHOLE_REPLY_SECONDS, sock_connect=10, sock_read=config["silenceSeconds"])
        self._extra_body = config["extraBody"] or {}
        azure = choice.provider == "azure"
        self._url = self._base / "chat/completions"
        self._headers = {"Content-Type": "application/json"}
        if azure:
            deployment = self._base / "openai/deployments" / self.name.strip("/") / "chat/completions"
            self._url = deployment % {"api-version": config["apiVersion"]}
        if self._key:
            self._headers |= {"api-key": self._key} if azure else {"Authorization": f"Bearer {self._key}"}
        # OpenAI's reasoning models refuse max_tokens; many other servers know no other name for it.
        self._limit = "max_completion_tokens" if azure or self._base.host == "api.openai.com" else "max_tokens"

    async def stream(self, request: LlmRequest) -> AsyncGenerator[Piece, None]:
        body = {self._limit: request.max_tokens, **self._extra_body, "model": self.name, "stream": not request.whole}
        body |= {"messages": messages_of(request)}
        if not request.whole:
            body.setdefault("stream_options", {"include_usage": True})
        data = msgspec.json.encode({name: value for name, value in body.items() if value is not None})
        reader, said = ChunkReader(), []
        try:
            async with self._http.post(
                self._url, data=data, headers=self._headers, timeout=self._timeout, allow_redirects=False
            ) as response:
                if response.status != 200:
                    refusal = _refusal(response.status)
                    refusal.provider_said = await self._complaint(response)
                    log.warning("the chat model refused a request", said=refusal.provider_said)
                    raise refusal
                if request.whole:
                    said.append(reader.read(await read_at_most(response, MOST_BYTES)))
                else:
                    async for received in response.content.iter_any():
                        if text := reader.feed(received):
                            said.append(text)
                            yield text
                        if reader.done:
                            await _let_it_end(response)
                            break
                    said.append(reader.finish())
        except (aiohttp.ClientError, TimeoutError, TooLarge) as error:
            raise _unreachable(error) from None
        if said[-1]:
            yield said[-1]
        usage = reader.usage or Usage.guessed(request, "".join(said))
        yield Finished(self.name, usage, cut_short=reader.finish_reason == "length")

    async def probe(self) -> None:
        try:
            async with (
                asyncio.timeout(2),
                self._http.get(self._base / "models", headers=self._headers, allow_redirects=False) as response,
            ):
                # Not every server lists its models, so only these statuses are bad news.
                if response.status in (401, 403, 502, 503, 504):
                    raise _refusal(response.status)
        except (aiohttp.ClientError, TimeoutError) as error:
            raise _unreachable(error) from None

    async def _complaint(self, response: aiohttp.ClientResponse) -> str:
        said = (await response.content.read(2000)).decode(errors="replace")
        return (said.replace(self._key, "***") if self._key else said)[:300]


async def _let_it_end(response: aiohttp.ClientResponse) -> None:
    """A response that has ended leaves its connection for reuse; but some servers keep it open after [DONE]."""
    with suppress(TimeoutError, aiohttp.ClientError):
        async with asyncio.timeout(0.05):
            await response.content.wait_eof()


def _refusal(status: int) -> ModelUnavailable:
    hint = f": {_STATUS_HINTS[status]}" if status in _STATUS_HINTS else ""
    kind = ModelBusy if status in (408, 429) or status >= 500 else ModelUnavailable
    return (RequestRefused if status in (400, 413, 422) else kind)(f"The chat model answered HTTP {status}{hint}.")


def _unreachable(error: Exception) -> ModelUnavailable:
    if isinstance(error, TimeoutError):
        return ModelUnavailable("The chat model did not answer in time.")  # a retry would double the wait
    return ModelBusy("The chat model cannot be reached, or dropped the connection.")
