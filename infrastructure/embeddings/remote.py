import asyncio
import hashlib
import time
from collections.abc import Sequence

import aiohttp
import msgspec
import numpy as np

from domain.errors import TooLarge
from domain.models.embedding import EmbeddingUnavailable, TextRefused, Vector
from domain.models.providers import ModelChoice
from infrastructure.embeddings.onnx_model import unit
from infrastructure.embeddings.profile import Profile
from infrastructure.outbound import Outbound, read_at_most

_QUESTION_SECONDS, _BATCH_SECONDS, _REST_SECONDS = 10, 120, 30


class _Item(msgspec.Struct):
    embedding: list[float]
    index: int = 0


class _Answer(msgspec.Struct):
    data: list[_Item] = []  # OpenAI's
    embeddings: list[list[float]] = []  # Ollama's


class RemoteEmbedder:
    """Sends plain strings: compatible servers have tokenizers of their own, and refuse OpenAI's token ids."""

    def __init__(self, choice: ModelChoice, profile: Profile, outbound: Outbound, resting: dict[str, float]) -> None:
        self._resting = resting  # until when each server that let a question time out is spared the next
        config = choice.config
        self.name: str = config["model"]
        self._profile, self._batch = profile, config["batchSize"]
        self._url = config["baseUrl"].rstrip("/") + ("/api/embed" if choice.provider == "ollama" else "/embeddings")
        self._http = outbound.session_for(self._url)
        self._headers = {"Authorization": f"Bearer {config['apiKey']}"} if config["apiKey"] else {}
        self._body = {"model": self.name} | ({"dimensions": config["dimensions"]} if config["dimensions"] else {})
        self.fingerprint = hashlib.sha256(repr((self._url, self._body, profile)).encode()).hexdigest()[:32]

    async def embed_questions(self, texts: Sequence[str]) -> Sequence[Vector]:
        began = time.monotonic()
        if began < self._resting.get(self._url, 0):
            raise EmbeddingUnavailable("The embedding server was too slow a moment ago.")
        try:
            return await self._embed([self._profile.question_prefix + text for text in texts], _QUESTION_SECONDS)
        except EmbeddingUnavailable:
            if time.monotonic() - began > _QUESTION_SECONDS / 2:
                self._resting[self._url] = time.monotonic() + _REST_SECONDS
            raise

    async def embed_passages(self, texts: Sequence[str]) -> Sequence[Vector]:
        return await self._embed([self._profile.passage_prefix + text for text in texts], _BATCH_SECONDS)

    async def _embed(self, texts: list[str], seconds: float) -> list[Vector]:
        vectors: list[Vector] = []
        for start in range(0, len(texts), self._batch):
            try:
                async with asyncio.timeout(seconds):
                    vectors += await self._request(texts[start : start + self._batch])
            except (aiohttp.ClientError, TimeoutError):
                raise EmbeddingUnavailable("The embedding server cannot be reached, or is too slow.") from None
            except (ValueError, TooLarge):
                raise EmbeddingUnavailable("The embedding server did not send one vector for each text.") from None
        return vectors

    async def _request(self, texts: list[str]) -> list[Vector]:
        body = self._body | {"input": texts}
        async with self._http.post(self._url, json=body, headers=self._headers, allow_redirects=False) as response:
            if response.status != 200:
                hint = "Check its address, key, model and batchSize."
                kind = TextRefused if response.status in (400, 413, 422) else EmbeddingUnavailable
                raise kind(f"The embedding server answered HTTP {response.status}. {hint}")
            answer = msgspec.json.decode(await read_at_most(response, 2**26), type=_Answer)
        rows = answer.embeddings or [item.embedding for item in sorted(answer.data, key=lambda item: item.index)]
        if len(rows) != len(texts) or not rows[0]:
            raise ValueError
        return list(unit(np.array(rows)))
